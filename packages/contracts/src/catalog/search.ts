import { z } from 'zod';
import { CountSchema, EmptySchema, FlagSchema, JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { pageShape, pageTotalsShape, ReferenceSchema } from './paging.ts';

export const RankerSchema = z.enum(['hybrid', 'keyword', 'overlap']);
export const SynonymsSchema = z
  .array(z.array(z.string().min(1).max(200)).min(2).max(100))
  .max(10_000)
  .describe('Groups of words or phrases that mean the same');

const topK = z
  .int()
  .min(1)
  .max(100)
  .nullish()
  .transform((count) => count ?? 5)
  .describe('5 when unset');
const ContentSchema = z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]);
const TurnSchema = z
  .union([z.string(), z.looseObject({ role: z.string().optional(), content: ContentSchema.nullish() })])
  .describe('Text, or a chat message. Only its text is read');

const periodShape = {
  since: TimestampSchema.optional().describe('24 hours before `until` when unset'),
  until: TimestampSchema.optional().describe('Now when unset'),
};

const countsShape = {
  searches: z.int(),
  empty: z.int().describe('Searches that found nothing'),
  followed: z.int().describe('Searches that a call followed'),
  top1_rate: z.number().nullable().describe('Of those, the share that called the first hit'),
  top3_rate: z.number().nullable(),
  mean_ms: z.number().nullable(),
  tokens_saved: z.number().describe("The tokens of the key's full list, less those of the reply; estimated"),
};

const MissedQuerySchema = z.object({
  query: z.string(),
  count: z.int(),
  last_at: TimestampSchema,
  proposal: z
    .object({ tool: z.string(), why: z.enum(['called_next', 'nearest']) })
    .optional()
    .describe('The tool that it may have meant: the one most often called after it, or else the nearest'),
});

const SearchSettingsSchema = z.object({ learning: z.boolean(), synonyms: SynonymsSchema });

export const SearchOperations = {
  find: defineOperation({
    service: 'catalog',
    name: 'search.find',
    summary: 'Find tools for an agent framework, with a confidence and suggested parameters',
    access: 'key',
    request: z.object({
      query: z.string(),
      top_k: topK,
      filter_by_category: z.union([z.string(), z.array(z.string())]).nullish(),
      max_cost: z.number().nonnegative().nullish().describe('A tool with no cost estimate passes'),
      min_confidence: z.number().min(0).max(1).nullish(),
      context: z
        .object({
          history: z.array(TurnSchema).nullish().describe('Recent turns, oldest first'),
          scopes: z.array(z.string()).nullish().describe("Narrows the key's scopes"),
        })
        .nullish(),
    }),
    response: z.array(
      z.object({
        tool_id: z.string().describe('What to pass to mcp_tool_call'),
        name: z.string(),
        description: z.string(),
        confidence: z.number().describe('The chance that this is the right tool; call from 0.7, ask below'),
        input_schema: JsonObjectSchema,
        output_schema: JsonObjectSchema.nullable(),
        suggested_parameters: JsonObjectSchema.describe('Values from the query that fit the schema'),
        related_tools: z.array(z.string()).describe('Most often called next'),
      }),
    ),
    http: [{ method: 'POST', path: '/search' }],
  }),
  explain: defineOperation({
    service: 'catalog',
    name: 'search.explain',
    summary: "Search and show each hit's score in parts. Nothing is logged or learned",
    access: 'key',
    request: z.object({
      query: z.string(),
      top_k: topK,
      key: z.string().optional().describe('Admins only: search as this key, given by its hash'),
    }),
    response: z.object({
      ranker: RankerSchema,
      reachable_tools: z.int(),
      took_ms: z.number(),
      hint: z.string().optional(),
      hits: z.array(
        z.object({
          tool_id: z.string(),
          name: z.string(),
          description: z.string(),
          input_schema: JsonObjectSchema,
          suggested_parameters: JsonObjectSchema,
          confidence: z.number(),
          score: z.number(),
          parts: z.object({ keyword: z.number(), vector: z.number(), usage: z.number() }),
        }),
      ),
    }),
    http: [{ method: 'POST', path: '/v1/search/explain' }],
  }),
  health: defineOperation({
    service: 'catalog',
    name: 'search.health',
    summary: 'Report the active ranker and the number of items that are not embedded yet',
    access: 'viewer',
    request: EmptySchema,
    response: z.object({ ranker: RankerSchema, indexing: z.int() }),
    http: [{ method: 'GET', path: '/health/search' }],
  }),
  log: defineOperation({
    service: 'catalog',
    name: 'search.log',
    summary: 'Page through past searches, newest first. A key that is not an admin sees only its own',
    access: 'key',
    request: z.object({
      ...pageShape,
      since: TimestampSchema.optional(),
      until: TimestampSchema.optional(),
      key_id: ReferenceSchema.optional(),
      text: ReferenceSchema.optional().describe('Part of the query'),
      empty: FlagSchema.optional().describe('Whether it found nothing'),
    }),
    response: z.object({
      searches: z.array(
        z.object({
          id: z.string(),
          at: TimestampSchema,
          key_id: z.string(),
          key_alias: z.string().nullable(),
          query: z.string(),
          hits: z.array(z.string()),
          took_ms: z.number(),
          called: z.string().nullable().describe('The tool called next'),
          called_rank: z.int().nullable().describe('Its rank among the hits, from 1'),
          outcome: z.string().nullable(),
        }),
      ),
      ...pageTotalsShape,
    }),
    http: [{ method: 'GET', path: '/v1/search/log' }],
  }),
  stats: defineOperation({
    service: 'catalog',
    name: 'search.stats',
    summary:
      'Report searches, hit rates and tokens saved, in total and over time; a key that is not an admin gets its own',
    access: 'key',
    request: z.object({ ...periodShape, buckets: CountSchema.min(1).max(1_000).default(24) }),
    response: z.object({ ...countsShape, series: z.array(z.object({ at: TimestampSchema, ...countsShape })) }),
    http: [{ method: 'GET', path: '/v1/search/stats' }],
  }),
  misses: defineOperation({
    service: 'catalog',
    name: 'search.misses',
    summary: 'List the queries that found nothing, most frequent first, less those that are now usage examples',
    access: 'viewer',
    request: z.object({
      ...periodShape,
      size: pageShape.size,
      propose: FlagSchema.default(false).describe('Propose a tool for each query'),
    }),
    response: z.object({ queries: z.array(MissedQuerySchema) }),
    http: [{ method: 'GET', path: '/v1/search/misses' }],
  }),
  settings: defineOperation({
    service: 'catalog',
    name: 'search.settings',
    summary: 'Read whether search learns, and the synonyms set by API',
    access: 'viewer',
    request: EmptySchema,
    response: SearchSettingsSchema,
    http: [{ method: 'GET', path: '/v1/search/settings' }],
  }),
  configure: defineOperation({
    service: 'catalog',
    name: 'search.configure',
    summary: 'Turn learning on or off, or replace the synonyms set by API',
    access: 'admin',
    request: SearchSettingsSchema.partial().strict(),
    response: SearchSettingsSchema,
    http: [{ method: 'PATCH', path: '/v1/search/settings' }],
  }),
  reset: defineOperation({
    service: 'catalog',
    name: 'search.reset',
    summary: 'Delete all search feedback. The log is kept',
    access: 'admin',
    request: EmptySchema,
    response: EmptySchema,
    http: [{ method: 'POST', path: '/v1/search/reset' }],
  }),
};
