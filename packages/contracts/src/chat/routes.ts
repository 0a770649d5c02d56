import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';
import type { Operation } from '../operation.ts';

export const ModelRequestSchema = z.looseObject({
  model: z.string().describe('A `model_name` from `model_list`'),
  tools: z
    .array(JsonObjectSchema)
    .nullish()
    .describe('`{"type": "mcp", "server_url": "litellm_proxy"}` expands to the tools of the key'),
  stream: z.boolean().nullish(),
});

const relayedErrors = z.unknown().describe("The provider's own error, as text/plain when it is not JSON");

/** Routes that the gateway handles itself. They are declared here for the OpenAPI document. */
export const chatRoutes: Omit<Operation, 'service' | 'access'>[] = [
  {
    name: 'models.chat-completions',
    summary: "OpenAI's Chat Completions API, with the key's tools",
    request: ModelRequestSchema,
    response: JsonObjectSchema,
    http: [{ method: 'POST', path: '/v1/chat/completions', relayedErrors }],
  },
  {
    name: 'models.responses',
    summary: "OpenAI's Responses API, with the key's tools",
    request: ModelRequestSchema,
    response: JsonObjectSchema,
    http: [{ method: 'POST', path: '/v1/responses', relayedErrors }],
  },
];
