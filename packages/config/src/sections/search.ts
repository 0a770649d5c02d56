import { CountSchema } from '@toolgate/contracts';
import { RankerSchema, SynonymsSchema } from '@toolgate/contracts/catalog';
import { z } from 'zod';
import type { Section } from '../section.ts';

export const search = {
  root: {},
  general: {},
  litellm: {
    mcp_tool_search: z
      .strictObject({
        embedding_model: z.string().optional().describe('A model_name from model_list'),
        top_k: CountSchema.min(1).max(100).optional().describe("Caps the caller's top_k"),
        similarity_threshold: z.coerce.number().min(0).max(1).default(0),
        core_tools: z
          .array(z.string())
          .default([])
          .describe('Listed first in every search result for a key that may call them'),
      })
      .prefault({}),
  },
  toolgate: {
    search: z
      .strictObject({
        ranker: RankerSchema.default('hybrid'),
        synonyms: SynonymsSchema.default([]),
        reply_tokens: CountSchema.min(1).default(4_000).describe('Hits past this budget leave out their schema'),
        learning: z.boolean().default(true).describe('Whether calls that follow searches change the ranking'),
        share_learning: z
          .boolean()
          .default(false)
          .describe("Whether one team's calls influence the searches of all teams"),
        exploration: z.coerce.number().min(0).max(1).default(0).describe('The share of searches that try a new order'),
        log: z.boolean().default(true).describe('Whether searches are logged. Learning needs the log'),
        retention_days: z.coerce.number().positive().default(30).describe('How long the search log is kept'),
      })
      .prefault({}),
  },
} satisfies Section;
