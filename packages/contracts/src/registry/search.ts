import { z } from 'zod';
import { EmptySchema, JsonObjectSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

const request = z.object({ query: z.string(), top_k: z.int().min(1).max(100).default(5) });
const response = z.object({ hits: z.array(z.looseObject({ tool_name: z.string(), inputSchema: JsonObjectSchema })) });

export const RegistrySearchOperations = {
  agents: defineOperation({
    service: 'registry',
    name: 'agents.search',
    summary: 'Find the agents that fit a query, among those that the key may use',
    access: 'key',
    request,
    response,
  }),
  skills: defineOperation({
    service: 'registry',
    name: 'skills.search',
    summary: 'Find the skills that fit a query, among those that the key may use',
    access: 'key',
    request,
    response,
  }),
  status: defineOperation({
    service: 'registry',
    name: 'search.status',
    summary: 'Report the number of agents and skills that are not embedded yet',
    access: 'service',
    request: EmptySchema,
    response: z.object({ indexing: z.number() }),
    timeoutMs: 5_000,
  }),
};
