import { z } from 'zod';
import { callerHeaders, scope } from '../catalog/caller-fields.ts';
import { JsonObjectSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { MAX_CALL_SECONDS } from '../catalog/connection-settings.ts';

/** The executor enforces each server's own, shorter deadlines. */
export const MAX_CALL_MS = (MAX_CALL_SECONDS + 60) * 1_000;

export const McpNotificationSchema = z.object({ method: z.string(), params: JsonObjectSchema });
export type McpNotification = z.infer<typeof McpNotificationSchema>;

/** An MCP result as the upstream sent it, without protocol `_meta`. It may be an `input_required` result. */
export type ToolResult = z.infer<typeof JsonObjectSchema>;

/** Input requests cross the bus as 2026-07-28 round trips, whatever protocol versions the client and upstream use. */
const callOptionsShape = {
  scope,
  headers: callerHeaders,
  meta: JsonObjectSchema.optional().describe("The request's `_meta`, without protocol keys"),
  capabilities: JsonObjectSchema.optional().describe('The MCP capabilities of the client'),
  clientSession: z
    .string()
    .regex(/^[\da-f]{32}$/)
    .optional()
    .describe("The nonce of a legacy client's MCP session, which distinguishes the clients of one key"),
  progress: z.boolean().optional().describe('Whether to emit progress notifications'),
  logLevel: z.string().optional().describe('The lowest level of log notification to emit'),
  inputResponses: JsonObjectSchema.optional(),
  requestState: z.string().optional(),
  abandon: z.boolean().optional().describe('With `requestState`: no input will be sent, so cancel the suspended call'),
};

export const CallOperations = {
  call: defineOperation({
    service: 'executor',
    name: 'tools.call',
    summary: 'Call a tool, message an agent or load a skill',
    access: 'key',
    request: z.object({
      name: z
        .string()
        .describe('`<server>-<tool>`, `agent:<name>` or `skill:<name>`; with `server`, also the bare name'),
      server: z.string().optional().describe('The id, name or alias of the server'),
      arguments: z.unknown().optional(),
      byModel: z
        .boolean()
        .optional()
        .describe('A model chose this tool, so a tool that is only for an MCP App is denied'),
      mirroredHeaders: z
        .boolean()
        .optional()
        .describe("Whether the `mcp-param-*` headers must match the arguments that the tool's schema marks"),
      ...callOptionsShape,
    }),
    response: JsonObjectSchema,
    event: McpNotificationSchema,
    timeoutMs: MAX_CALL_MS,
  }),
  relay: defineOperation({
    service: 'executor',
    name: 'mcp.relay',
    summary: "List or use the prompts and resources of the key's servers; a subscription stays open until cancelled",
    access: 'key',
    request: z.object({
      method: z.enum([
        'prompts/list',
        'prompts/get',
        'resources/list',
        'resources/templates/list',
        'resources/read',
        'resources/subscribe',
        'completion/complete',
      ]),
      params: JsonObjectSchema.default({}),
      ...callOptionsShape,
    }),
    response: JsonObjectSchema,
    event: McpNotificationSchema,
    timeoutMs: MAX_CALL_MS,
  }),
};
