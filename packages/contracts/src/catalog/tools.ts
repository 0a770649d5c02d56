import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { callerHeaders, scope } from './caller-fields.ts';

/** A tool as its upstream lists it. Unknown fields are kept. */
export const ToolDefinitionSchema = z.looseObject({
  name: z.string(),
  description: z.string().optional(),
  inputSchema: JsonObjectSchema,
  outputSchema: JsonObjectSchema.optional(),
  annotations: JsonObjectSchema.optional(),
});
export type ToolDefinition = z.infer<typeof ToolDefinitionSchema>;

/** The attributes of a tool that the access policy reads. */
export const ToolPolicyAttributesSchema = z.object({
  name: z.string().describe("The upstream's own name"),
  readOnly: z.boolean().describe("The upstream's mark, unless an admin overrode it"),
  requiredScopes: z.array(z.string()),
  withheld: z.boolean().describe('Disabled by an admin, or changed on a pinned server and not yet approved'),
  appOnly: z.boolean().optional().describe('Its `_meta.ui.visibility` excludes the model, so only an MCP App calls it'),
});
export type ToolPolicyAttributes = z.infer<typeof ToolPolicyAttributesSchema>;

const ServerOutcomeSchema = z.object({ status: z.string(), tool_count: z.number().optional() });

export const ToolOperations = {
  list: defineOperation({
    service: 'catalog',
    name: 'tools.list',
    summary: 'List a page of the tools that the key may call',
    access: 'key',
    request: z.object({ scope, headers: callerHeaders, cursor: z.string().optional() }),
    response: z.object({
      tools: z.array(
        z.object({
          listedName: z.string().describe('Unique, short, and only letters, digits, `_` and `-`'),
          serverId: z.string(),
          definition: ToolDefinitionSchema,
        }),
      ),
      servers: z
        .array(ServerOutcomeSchema.extend({ id: z.string(), name: z.string(), alias: z.string().nullable() }))
        .describe('Every server that the key may access within the scope'),
      nextCursor: z.string().optional(),
    }),
  }),
  search: defineOperation({
    service: 'catalog',
    name: 'tools.search',
    summary: 'Find the tools that fit a query, among those that the key may call',
    access: 'key',
    request: z.object({ query: z.string(), top_k: z.int().min(1).max(100).default(5), scope, headers: callerHeaders }),
    response: z.object({
      hits: z.array(
        z.looseObject({ name: z.string(), description: z.string(), inputSchema: JsonObjectSchema.optional() }),
      ),
      hint: z.string().optional().describe('Advice for the model, such as to retry in English'),
    }),
  }),
  reach: defineOperation({
    service: 'catalog',
    name: 'tools.reach',
    summary: 'List the servers that the key may access, with a summary for a model',
    access: 'key',
    request: z.object({ scope }),
    response: z.object({
      servers: z.array(z.string()).describe('Their ids'),
      summary: z.string(),
      version: z.string().describe('Differs whenever the tools that the key sees differ'),
      perCaller: z.boolean().describe('Whether its tools also depend on the credentials in a request'),
    }),
  }),
  suggest: defineOperation({
    service: 'catalog',
    name: 'tools.suggest',
    summary: 'List the names nearest to a wrong one, among the tools that the key may call',
    access: 'key',
    request: z.object({ name: z.string(), scope }),
    response: z.object({ names: z.array(z.string()) }),
  }),
};
