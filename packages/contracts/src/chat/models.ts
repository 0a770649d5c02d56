import { z } from 'zod';
import { EmptySchema, JsonObjectSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

/** The executor enforces its own, shorter deadline. */
const MAX_MODEL_RESPONSE_MS = 3_660_000;

const ModelApiSchema = z.enum(['chat/completions', 'responses']);
export type ModelApi = z.infer<typeof ModelApiSchema>;

const ModelEventSchema = z.object({ event: z.string().optional(), data: z.string() });
export type ModelEvent = z.infer<typeof ModelEventSchema>;

/** The `data` of an `upstream_error` that the caller is to receive as the provider sent it. */
export const ProviderErrorSchema = z.object({
  status: z.int(),
  headers: z.record(z.string(), z.string()),
  body: z.string(),
});

export const ModelOperations = {
  relay: defineOperation({
    service: 'executor',
    name: 'models.relay',
    summary: 'Send one request to a model; a stream arrives as events, and then the response is empty',
    access: 'key',
    request: z.object({
      api: ModelApiSchema,
      model: z.string().describe('A `model_name` from `model_list`'),
      body: JsonObjectSchema.describe("The request in OpenAI's format. Its `model` is replaced"),
      knownAs: z
        .string()
        .optional()
        .describe("The id by which the caller will continue the response, if not the provider's"),
    }),
    response: z.object({ body: z.string().optional().describe("The provider's JSON") }),
    event: z.array(ModelEventSchema).describe('Server-sent events'),
    timeoutMs: MAX_MODEL_RESPONSE_MS,
  }),
  list: defineOperation({
    service: 'executor',
    name: 'models.list',
    summary: 'List the models that the key may use',
    access: 'key',
    request: EmptySchema,
    response: z.object({
      object: z.literal('list'),
      data: z.array(z.object({ id: z.string(), object: z.literal('model'), created: z.int(), owned_by: z.string() })),
    }),
    http: [
      { method: 'GET', path: '/v1/models' },
      { method: 'GET', path: '/models' },
    ],
  }),
};
