import type { ToolResult } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { getPayloadIds, toObject, toObjectArray, getTaskState, type A2aPayload } from './a2a-payload.ts';

const FAILED_STATES = ['failed', 'rejected', 'canceled'];

function toContentBlock({ text, data, raw, url, filename, mediaType }: JsonObject): JsonObject {
  const mimeType = typeof mediaType === 'string' ? mediaType : undefined;
  const name = typeof filename === 'string' ? filename : 'file';
  if (typeof url === 'string') return { type: 'resource_link', uri: url, name, mimeType };
  if (typeof raw !== 'string')
    return { type: 'text', text: typeof text === 'string' ? text : JSON.stringify(data ?? null) };
  const blockType = /^(image|audio)\//.exec(mimeType ?? '')?.[1];
  if (blockType) return { type: blockType, data: raw, mimeType };
  return {
    type: 'resource',
    resource: { uri: `attachment:${encodeURIComponent(name.toWellFormed())}`, mimeType, blob: raw },
  };
}

/** Returns a task's artifacts and status message, or else the last agent message in its history. */
function listPartContainers({ kind, body }: A2aPayload): JsonObject[] {
  if (kind === 'message') return [body];
  const containers = [...toObjectArray(body.artifacts), ...toObjectArray([toObject(body.status).message])];
  return containers.length > 0
    ? containers
    : toObjectArray([toObjectArray(body.history).findLast(({ role }) => role === 'ROLE_AGENT')]);
}

/** Converts an A2A 1.0 payload to a tool result. The last block has the state and the ids needed to continue. */
export function toAgentToolResult(payload: A2aPayload): ToolResult {
  const content = listPartContainers(payload).flatMap(({ parts }) => toObjectArray(parts).map(toContentBlock));
  const state = payload.kind === 'message' ? undefined : getTaskState(payload.body.status);
  const { taskId, contextId } = getPayloadIds(payload);
  if (state ?? contextId) {
    const task_id = state?.endsWith('-required') ? taskId : undefined;
    content.push({ type: 'text', text: JSON.stringify({ state, context_id: contextId, task_id }) });
  }
  return { content, isError: FAILED_STATES.includes(state ?? '') };
}
