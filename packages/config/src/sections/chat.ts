import { CountSchema, FlagSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

const LimitSchema = CountSchema.min(1);

export const chat = {
  litellm: {
    mcp_semantic_tool_filter: z
      .strictObject({
        enabled: FlagSchema.default(false),
        top_k: LimitSchema.max(100).default(10),
        similarity_threshold: z.coerce.number().min(0).max(1).optional().describe("Replaces the search's own"),
      })
      .prefault({}),
  },
  toolgate: {
    chat: z
      .strictObject({
        default_models: z.array(z.string()).default([]).describe('For a key that has no `models`, nor has its team'),
        max_rounds: LimitSchema.default(8).describe('Rounds of tool calls in one request'),
        max_tools: LimitSchema.default(128).describe('Tools that an `mcp` entry may become without ranking'),
        max_entries: LimitSchema.default(32).describe('`mcp` entries that point at Toolgate in one request'),
        response_days: LimitSchema.max(36_500).default(30).describe('How long a stored response can be continued'),
        timeout: LimitSchema.max(3_600).default(600).describe('Seconds for one model response, streamed or not'),
        stream_bytes: LimitSchema.default(256 * 1024 * 1024).describe('Maximum size of one streamed response'),
      })
      .prefault({}),
  },
} satisfies Section;
