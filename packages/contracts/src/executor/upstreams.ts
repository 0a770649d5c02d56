import { z } from 'zod';
import { ServerDefinitionSchema } from '../catalog/server.ts';
import { ListingCallerSchema } from '../catalog/caller-fields.ts';
import { JsonObjectSchema } from '../fields.ts';
import { defineOperation, defineTopic } from '../operation.ts';

export const UpstreamOperations = {
  listTools: defineOperation({
    service: 'executor',
    name: 'upstreams.list-tools',
    summary: "Read a server's whole tool list; the tools arrive as events, a page each",
    access: 'service',
    request: z.object({
      server: ServerDefinitionSchema,
      caller: ListingCallerSchema.optional().describe('Set for a server that lists per credential'),
    }),
    event: z.object({ tools: z.array(JsonObjectSchema) }),
    response: z.object({
      count: z.number().describe('The total number of tools in all pages, to detect a lost page'),
      info: z.object({ title: z.string().optional(), instructions: z.string().optional() }),
    }),
    timeoutMs: 120_000,
  }),
};

/** An upstream announced that its prompts or resources changed. */
export const UPSTREAM_LIST_CHANGES = defineTopic(
  'upstream-lists',
  z.object({ serverId: z.string(), kind: z.enum(['prompts', 'resources']) }),
);
