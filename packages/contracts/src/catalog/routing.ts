import { z } from 'zod';
import { EmptySchema } from '../fields.ts';
import { PrincipalSchema } from '../principal.ts';
import { defineOperation } from '../operation.ts';
import { ClientSchema } from '../credentials.ts';
import { HttpBindingSchema } from './http-binding.ts';
import { ServerDefinitionSchema, ServerPolicyAttributesSchema } from './server.ts';
import { ToolDefinitionSchema, ToolPolicyAttributesSchema } from './tools.ts';
import { ListingCallerSchema } from './caller-fields.ts';

const RouteSchema = z.object({
  name: z.string().describe('The name that search shows'),
  serverId: z.string(),
  definition: ToolDefinitionSchema,
  attributes: ToolPolicyAttributesSchema,
  binding: HttpBindingSchema.optional().describe('Set for a tool of an HTTP API'),
});
export type Route = z.infer<typeof RouteSchema>;

/**
 * Catalog data that other services cache. A change to a server is tagged `servers` and `server:<id>`;
 * a change to its tools is tagged `tools` and `tools:<server id>`.
 */
export const RoutingOperations = {
  attributes: defineOperation({
    service: 'catalog',
    name: 'routing.facts',
    summary: 'List every server, without secrets',
    access: 'service',
    request: EmptySchema,
    response: z.array(ServerPolicyAttributesSchema),
  }),
  definitions: defineOperation({
    service: 'catalog',
    name: 'routing.definitions',
    summary: 'List every server, with its credentials',
    access: 'service',
    request: EmptySchema,
    response: z.array(ServerDefinitionSchema),
  }),
  resolve: defineOperation({
    service: 'catalog',
    name: 'routing.resolve',
    summary: 'Find tools by listed name or search name, or else by unprefixed name',
    access: 'service',
    request: z.object({
      name: z.string(),
      serverId: z.string().optional(),
      caller: ListingCallerSchema.optional().describe(
        'With `serverId`, for a server that lists per credential. The response is valid only for this caller',
      ),
    }),
    response: z.array(RouteSchema),
  }),
  summarizeAccess: defineOperation({
    service: 'catalog',
    name: 'routing.reach',
    summary: 'Count and list the tools that a principal may access',
    access: 'service',
    request: z.object({ principal: PrincipalSchema, client: ClientSchema }),
    response: z.object({
      servers: z.array(
        z.object({
          id: z.string(),
          name: z.string(),
          tools: z.array(z.string()).describe('The first 200, by the names that search shows'),
          total_tools: z.int(),
        }),
      ),
    }),
  }),
  toolsChanged: defineOperation({
    service: 'catalog',
    name: 'routing.tools-changed',
    summary: 'Report that an upstream announced a new tool list',
    access: 'service',
    request: z.object({ serverId: z.string() }),
    response: EmptySchema,
  }),
};
