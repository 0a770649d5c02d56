import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { CallOutcome } from '../tool-set.ts';

/**
 * The id of a gateway `mcp_call` encodes the `call_id` and `id` of the underlying function call, so no state is stored.
 */
const GATEWAY_CALL_ID_PATTERN = /^mcp_toolgate\.(?<callId>[\w-]*)\.(?<itemId>[\w-]*)$/;

const encodeId = (id: unknown): string => Buffer.from(typeof id === 'string' ? id : '').toString('base64url');
const decodeId = (text = ''): string => Buffer.from(text, 'base64url').toString();

/** Converts a function call that the gateway runs to the `mcp_call` item that the client receives. */
export function toMcpCall(call: JsonObject, label: string): JsonObject {
  return {
    type: 'mcp_call',
    id: `mcp_toolgate.${encodeId(call.call_id)}.${encodeId(call.id)}`,
    server_label: label,
    name: call.name,
    arguments: call.arguments ?? '',
    output: null,
    error: null,
    status: 'in_progress',
  };
}

export function toCompletionFields({ output, failed }: CallOutcome): JsonObject {
  const error = failed ? { type: 'mcp_tool_execution_error', content: [{ type: 'text', text: output }] } : null;
  return { output, error, status: failed ? 'failed' : 'completed' };
}

export function createOutputItem(callId: unknown, output: unknown): JsonObject {
  return { type: 'function_call_output', call_id: callId, output };
}

/**
 * Converts a gateway `mcp_call` back to a function call and its output. If `isStoredByProvider`, only the output is
 * needed.
 */
export function restoreItem(item: unknown, isStoredByProvider: boolean): unknown[] {
  if (!isJsonObject(item) || item.type !== 'mcp_call' || typeof item.id !== 'string') return [item];
  const ids = GATEWAY_CALL_ID_PATTERN.exec(item.id)?.groups;
  if (!ids) return [item];
  const [call_id, id] = [decodeId(ids.callId), decodeId(ids.itemId) || undefined];
  const output = createOutputItem(call_id, item.output ?? 'Error: the call did not run.');
  return isStoredByProvider
    ? [output]
    : [{ type: 'function_call', id, call_id, name: item.name, arguments: item.arguments }, output];
}

export function getInputItems({ input }: JsonObject): unknown[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  return Array.isArray(input) ? input : [];
}
