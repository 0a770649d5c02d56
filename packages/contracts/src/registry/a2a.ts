import { z } from 'zod';
import { callerHeaders } from '../catalog/caller-fields.ts';
import { EmptySchema, JsonObjectSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { AgentEndpointSchema } from './card.ts';

/** The executor enforces its own, shorter deadlines. */
const MAX_A2A_REQUEST_MS = 3_600_000;

/** The settings that the executor needs to call an agent, credentials included. It crosses private subjects only. */
const AgentRouteSchema = z.object({
  id: z.string(),
  name: z.string(),
  accessGroups: z.array(z.string()),
  endpoints: z.array(AgentEndpointSchema),
  headers: z.record(z.string(), z.string()),
  forwardedHeaders: z.array(z.string()),
  rpmLimit: z.int().nullable(),
});
export type AgentRoute = z.infer<typeof AgentRouteSchema>;

/** The `data` of an error that an A2A client is to receive as this JSON-RPC error. */
export const RpcErrorSchema = z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() });
export type RpcError = z.infer<typeof RpcErrorSchema>;

const AgentTaskOwnerSchema = z.object({
  agentId: z.string(),
  keyId: z.string(),
  tasks: z.array(z.string()),
  contexts: z.array(z.string()),
});
export type AgentTaskOwner = z.infer<typeof AgentTaskOwnerSchema>;

export const A2aOperations = {
  relay: defineOperation({
    service: 'executor',
    name: 'a2a.relay',
    summary: 'Send an A2A request to an agent; a stream arrives as events, and then the response is empty',
    access: 'key',
    request: z.object({
      agent: z.string().describe("The agent's id or name"),
      method: z.string().describe('An A2A 0.3 or 1.0 method; the response uses the same version'),
      params: JsonObjectSchema.default({}),
      headers: callerHeaders,
    }),
    response: z.object({ result: JsonObjectSchema.optional() }),
    event: z.object({ result: JsonObjectSchema }),
    timeoutMs: MAX_A2A_REQUEST_MS,
  }),
  fetchCard: defineOperation({
    service: 'executor',
    name: 'a2a.fetch-card',
    summary: "Fetch an agent's card",
    access: 'service',
    request: z.object({ url: z.string(), headers: z.record(z.string(), z.string()) }),
    response: JsonObjectSchema,
  }),
  probe: defineOperation({
    service: 'executor',
    name: 'a2a.probe',
    summary: "Report whether a GET to an agent's URL returns a status below 500",
    access: 'service',
    request: z.object({ url: z.string() }),
    response: z.object({ isReachable: z.boolean() }),
  }),
  route: defineOperation({
    service: 'registry',
    name: 'a2a.route',
    summary: 'Find an agent by id or name. Any change to an agent is tagged `agents`',
    access: 'service',
    request: z.object({ agent: z.string() }),
    response: z.object({ route: AgentRouteSchema.nullable() }),
  }),
  checkOwnership: defineOperation({
    service: 'registry',
    name: 'a2a.admit',
    summary: 'Check that a key owns these tasks and contexts, and assign it any unowned context',
    access: 'service',
    request: AgentTaskOwnerSchema,
    response: z.object({ denied: z.enum(['task', 'context']).nullable() }),
  }),
  assign: defineOperation({
    service: 'registry',
    name: 'a2a.assign',
    summary: 'Record that an agent gave these tasks and contexts to a key',
    access: 'service',
    request: AgentTaskOwnerSchema,
    response: EmptySchema,
  }),
};
