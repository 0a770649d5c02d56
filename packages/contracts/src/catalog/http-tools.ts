import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';
import { defineOperation, type HttpRoute } from '../operation.ts';
import { HttpMethodSchema, isReservedHeader, hasDotSegment } from './http-binding.ts';

const server_id = z.string().describe("The server's id, name or alias");
const name = z.string().regex(/^[\w-]{1,128}$/, 'Use 1 to 128 letters, digits, _ and -');

const HttpToolSchema = z.strictObject({
  name,
  description: z.string().trim().min(1).max(32_000),
  method: z.string().toUpperCase().pipe(HttpMethodSchema),
  path: z
    .string()
    .max(2_000)
    .regex(/^\/(?!\/)/, "Give a path under the server's url, such as /orders/{id}")
    .regex(
      /^(?:[^{}?#\\\s]|\{[^{}/?#]+\})*$/,
      'A path must contain no query, fragment, space, backslash or unpaired brace',
    )
    .refine((path) => !hasDotSegment(path), 'A path must contain no . or .. segment')
    .describe("Under the server's url. `{name}` takes that argument"),
  input_schema: JsonObjectSchema.default({ type: 'object' }).describe('The JSON Schema of the arguments'),
  query: z.array(z.string()).max(200).default([]).describe('Arguments that go in the query of a request with a body'),
  headers: z
    .array(z.string().refine((header) => !isReservedHeader(header), 'An argument cannot set this header'))
    .max(200)
    .default([])
    .describe('Arguments that are sent as headers'),
  body: z.enum(['json', 'form']).default('json').describe('How POST, PUT and PATCH send the other arguments'),
});
export type HttpTool = z.infer<typeof HttpToolSchema>;

const HttpToolViewSchema = z.object({
  ...HttpToolSchema.shape,
  method: HttpMethodSchema,
  tool_name: z.string().describe('The name that search shows'),
  pending: z.boolean().describe('The server is pinned, and a proxy admin has yet to approve this definition'),
});
export type HttpToolView = z.infer<typeof HttpToolViewSchema>;

/** Read-only fields are accepted and ignored, so that a client can send back a response unchanged. */
const WriteSchema = HttpToolSchema.extend({
  server_id,
  tool_name: z.string().optional(),
  pending: z.boolean().optional(),
});

function createRoutes(method: HttpRoute['method'], path: string, status?: number): HttpRoute[] {
  return [{ method, path: `/v1/mcp/server/:server_id/tools${path}`, status, errors: 'detail' }];
}

/** For proxy admins, and for the admins of the server's `owner_team`. */
export const HttpToolOperations = {
  list: defineOperation({
    service: 'catalog',
    name: 'http-tools.list',
    summary: 'List the tools that were registered on an HTTP API',
    access: 'key',
    request: z.object({ server_id }),
    response: z.array(HttpToolViewSchema),
    http: createRoutes('GET', ''),
  }),
  register: defineOperation({
    service: 'catalog',
    name: 'http-tools.register',
    summary: 'Register one endpoint of an HTTP API as a tool',
    access: 'key',
    request: WriteSchema,
    response: HttpToolViewSchema,
    http: createRoutes('POST', '', 201),
  }),
  replace: defineOperation({
    service: 'catalog',
    name: 'http-tools.replace',
    summary: 'Replace a registered tool',
    access: 'key',
    request: WriteSchema,
    response: HttpToolViewSchema,
    http: createRoutes('PUT', '/:name'),
  }),
  delete: defineOperation({
    service: 'catalog',
    name: 'http-tools.delete',
    summary: 'Remove a registered tool',
    access: 'key',
    request: z.object({ server_id, name }),
    response: z.null(),
    http: createRoutes('DELETE', '/:name'),
  }),
};
