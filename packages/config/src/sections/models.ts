import { CountSchema, FlagSchema, TextSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

// These are not strict: a LiteLLM file also lists chat models, with many settings that Toolgate does not use.
const ListedModelSchema = z.object({
  model_name: TextSchema,
  litellm_params: z.object({
    model: z.string().describe('`<provider>/<id>`, such as `openai/text-embedding-3-small`'),
    api_base: z.string().optional(),
    api_key: TextSchema.optional(),
    api_version: TextSchema.optional(),
    dimensions: CountSchema.min(1).optional(),
    extra_headers: z.record(z.string(), TextSchema).optional(),
  }),
  model_info: z
    .object({
      multilingual: FlagSchema.default(true),
      unrelated_similarity: z.number().min(0).max(0.95).default(0),
    })
    .prefault({}),
});

export const models = {
  root: { model_list: z.array(ListedModelSchema).default([]) },
  general: {},
  litellm: {
    agent_search_embedding_model: z.string().optional(),
    skill_search_embedding_model: z.string().optional(),
  },
  toolgate: {
    embeddings: z
      .strictObject({
        model: z
          .string()
          .min(1)
          .default('english')
          .describe('`english`, `multilingual`, `none`, a Hugging Face name, a directory or a `model_name`'),
        cache_dir: z.string().optional(),
        max_tokens: CountSchema.min(16).max(512).default(256),
        threads: CountSchema.min(1).default(1),
        pooling: z.enum(['mean', 'cls']).optional(),
        query_prefix: z.string().default(''),
        passage_prefix: z.string().default(''),
        batch_size: CountSchema.min(1).max(256).default(64),
        query_timeout: z.number().positive().default(3).describe('Seconds that a search waits for an endpoint'),
      })
      .prefault({}),
  },
} satisfies Section;
