import { z } from 'zod';
import { ToolDefinitionSchema } from '../catalog/tools.ts';
import { EmptySchema, JsonObjectSchema } from '../fields.ts';
import type { Operation } from '../operation.ts';

export const RestToolListRequestSchema = z.object({
  server_id: z.string().optional().describe("A server's id, name or alias: list its real tools, for any key"),
  mcp_server_name: z.string().optional().describe('The same as `server_id`'),
});

const RestToolListSchema = z.object({
  tools: z.array(
    ToolDefinitionSchema.extend({
      tool_name: z.string().optional().describe('The name to call a real tool by without `server_id`'),
      mcp_info: z.object({ server_name: z.string(), server_id: z.string(), alias: z.string().nullable() }).optional(),
    }),
  ),
  error: z.enum(['unexpected_error', 'partial_failure']).nullable(),
  message: z.string(),
});
export type RestToolList = z.infer<typeof RestToolListSchema>;

export const RestToolCallSchema = z.object({
  name: z.string().nullish().describe('Required: one of the four tools, or `<server>-<tool>`'),
  server_id: z.string().nullish().describe("A server's id, name or alias; `name` may then be the tool's own"),
  arguments: z.unknown().optional().describe('An object, or the JSON text of one'),
  _meta: JsonObjectSchema.nullish(),
});

/** Routes that the gateway handles itself. They are declared here for the OpenAPI document. */
export const gatewayRoutes: Omit<Operation, 'service' | 'access'>[] = [
  {
    name: 'tools.rest-list',
    summary: "List the key's tools: the four virtual ones, or its whole catalog",
    request: RestToolListRequestSchema,
    response: RestToolListSchema,
    http: [{ method: 'GET', path: '/mcp-rest/tools/list', errors: 'named' }],
  },
  {
    name: 'tools.all',
    summary: 'List every real tool that the key may call',
    request: EmptySchema,
    response: z.object({ tools: z.array(ToolDefinitionSchema) }),
    http: [{ method: 'GET', path: '/v1/mcp/tools', errors: 'detail' }],
  },
  {
    name: 'tools.rest-call',
    summary: 'Call one of the four virtual tools, or a real one',
    request: RestToolCallSchema,
    response: z.looseObject({
      content: z.array(JsonObjectSchema),
      structuredContent: z.unknown().optional(),
      isError: z.boolean(),
    }),
    http: [{ method: 'POST', path: '/mcp-rest/tools/call', errors: 'named' }],
  },
];
