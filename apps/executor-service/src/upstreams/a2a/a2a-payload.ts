import { isJsonObject, type JsonObject } from '@toolgate/json';

// Agent responses are untrusted, so these accessors tolerate any JSON value.

export function toObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function toObjectArray(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

/** Maps each A2A 1.0 payload name to its A2A 0.3 `kind`. */
export const LEGACY_KINDS = {
  task: 'task',
  message: 'message',
  statusUpdate: 'status-update',
  artifactUpdate: 'artifact-update',
} as const;

export interface A2aPayload {
  kind: keyof typeof LEGACY_KINDS;
  body: JsonObject;
}

const KINDS = Object.keys(LEGACY_KINDS) as A2aPayload['kind'][];

/**
 * Extracts the payload from a result of either version. A2A 1.0 wraps it under its kind, unless the method always
 * returns a task.
 */
export function parsePayload(result: JsonObject): A2aPayload {
  const tagged = KINDS.find((kind) => LEGACY_KINDS[kind] === result.kind);
  const wrapped = KINDS.find((kind) => isJsonObject(result[kind]));
  if (tagged || !wrapped) return { kind: tagged ?? ('parts' in result ? 'message' : 'task'), body: result };
  return { kind: wrapped, body: toObject(result[wrapped]) };
}

/** Returns the A2A 0.3 name of the state in a `status` of either version. */
export function getTaskState(status: unknown): string {
  const { state } = toObject(status);
  if (typeof state !== 'string' || state === 'TASK_STATE_UNSPECIFIED') return 'unknown';
  return state.replace('TASK_STATE_', '').replaceAll('_', '-').toLowerCase();
}

export function isTaskRunning(status: unknown): boolean {
  return ['submitted', 'working'].includes(getTaskState(status));
}

export function getPayloadIds({ kind, body }: A2aPayload): { taskId?: string; contextId?: string } {
  const toId = (value: unknown): string | undefined => (typeof value === 'string' && value !== '' ? value : undefined);
  return { taskId: toId(kind === 'task' ? body.id : body.taskId), contextId: toId(body.contextId) };
}
