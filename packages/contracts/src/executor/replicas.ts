import { z } from 'zod';
import { HttpBindingSchema } from '../catalog/http-binding.ts';
import { ServerDefinitionSchema } from '../catalog/server.ts';
import { ToolPolicyAttributesSchema } from '../catalog/tools.ts';
import { callerHeaders } from '../catalog/caller-fields.ts';
import { JsonObjectSchema } from '../fields.ts';
import { defineOperation, defineTopic } from '../operation.ts';
import { MAX_CALL_MS, McpNotificationSchema } from './calls.ts';

const ResumeSchema = z.object({
  state: z.string().optional().describe("A 2026-07-28 upstream's own `requestState`"),
  suspended: z
    .object({ replica: z.string(), handle: z.string() })
    .optional()
    .describe('A suspended call that is still running on a legacy upstream'),
});
/** The state needed to resume a request after an input request. */
export type ResumeOptions = z.infer<typeof ResumeSchema>;

const UpstreamRequestSchema = z.object({
  keyId: z.string().describe("Empty for the gateway's own requests, such as listings"),
  rootId: z.string().describe('The root key whose share of queues and sessions it uses'),
  userId: z.string().nullable(),
  connectionScopeId: z.string().optional(),
  method: z.string(),
  params: JsonObjectSchema,
  tool: ToolPolicyAttributesSchema.optional().describe('Set for a tool call, so that access can be checked again'),
  headers: callerHeaders,
  paramHeaders: z.record(z.string(), z.string()).optional().describe('The `mcp-param-*` headers of a call'),
  binding: HttpBindingSchema.optional().describe('How a call to an HTTP API becomes a request'),
  capabilities: JsonObjectSchema.optional(),
  clientSession: z.string().optional(),
  progress: z.boolean().optional(),
  logLevel: z.string().optional(),
  inputResponses: JsonObjectSchema.optional(),
  resume: ResumeSchema.optional(),
  abandon: z.boolean().optional(),
  listing: z
    .boolean()
    .optional()
    .describe("Sent on the gateway's own connection, which receives list change notifications"),
});
/** An MCP request that has passed every check, in the upstream's own names. */
export type UpstreamRequest = z.infer<typeof UpstreamRequestSchema>;

const UpstreamReplySchema = z.object({ result: JsonObjectSchema, resume: ResumeSchema.optional() });
export type UpstreamReply = z.infer<typeof UpstreamReplySchema>;

export const ReplicaOperations = {
  send: defineOperation({
    service: 'executor',
    name: 'upstreams.send',
    summary: "Forward an authorized request to the replica that owns the caller's session",
    access: 'service',
    request: z.object({ server: ServerDefinitionSchema, request: UpstreamRequestSchema }),
    event: McpNotificationSchema,
    response: UpstreamReplySchema,
    timeoutMs: MAX_CALL_MS,
  }),
};

/** Each executor replica publishes its heartbeat and the sessions that it owns. */
export const EXECUTOR_PRESENCE = defineTopic(
  'executors',
  z.object({
    replica: z.string(),
    state: z.enum(['joining', 'alive', 'leaving']),
    sessions: z.array(z.string()),
    history: z
      .array(z.string())
      .optional()
      .describe('Recent sessions, each as the session name, a tab and a prefix of its root key'),
  }),
);
