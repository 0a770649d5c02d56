// The A2A SDK translates between the versions too, but through JSON.parse, which would round long numbers.
import type { A2aVersion } from '@toolgate/contracts/registry';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import {
  isTaskRunning,
  LEGACY_KINDS,
  toObject,
  toObjectArray,
  parsePayload,
  getTaskState,
  type A2aPayload,
} from './a2a-payload.ts';

function toModernPart({ kind: _kind, type: _type, file, ...part }: JsonObject): JsonObject {
  if (!isJsonObject(file)) return part;
  return { ...part, raw: file.bytes, url: file.uri, filename: file.name, mediaType: file.mimeType };
}

function toLegacyPart({ text, data, raw, url, filename, mediaType, metadata }: JsonObject): JsonObject {
  if (raw !== undefined || url !== undefined) {
    return { kind: 'file', file: { bytes: raw, uri: url, name: filename, mimeType: mediaType }, metadata };
  }
  if (data === undefined) return { kind: 'text', text: text ?? '', metadata };
  // 0.3 takes only an object as data. This flag is how the official SDKs mark a wrapped value.
  if (isJsonObject(data)) return { kind: 'data', data, metadata };
  return { kind: 'data', data: { value: data }, metadata: { ...toObject(metadata), data_part_compat: true } };
}

function translateParts(container: JsonObject, targetVersion: A2aVersion): JsonObject {
  return {
    ...container,
    parts: toObjectArray(container.parts).map(targetVersion === '1.0' ? toModernPart : toLegacyPart),
  };
}

export function translateMessage({ kind: _kind, ...message }: JsonObject, targetVersion: A2aVersion): JsonObject {
  const isAgent = message.role === 'agent' || message.role === 'ROLE_AGENT';
  if (targetVersion === '1.0')
    return { ...translateParts(message, targetVersion), role: isAgent ? 'ROLE_AGENT' : 'ROLE_USER' };
  return { kind: 'message', ...translateParts(message, targetVersion), role: isAgent ? 'agent' : 'user' };
}

function translateStatus(status: JsonObject, targetVersion: A2aVersion): JsonObject {
  const state = getTaskState(status);
  const modernState = `TASK_STATE_${state === 'unknown' ? 'UNSPECIFIED' : state.replaceAll('-', '_').toUpperCase()}`;
  const message = isJsonObject(status.message) ? translateMessage(status.message, targetVersion) : undefined;
  return { ...status, state: targetVersion === '1.0' ? modernState : state, message };
}

function translateBody({ kind, body }: A2aPayload, targetVersion: A2aVersion): JsonObject {
  if (kind === 'message') return translateMessage(body, targetVersion);
  const { kind: _kind, final: _final, status, artifact, artifacts, history, ...rest } = body;
  return {
    ...(targetVersion === '0.3' && { kind: LEGACY_KINDS[kind] }),
    ...rest,
    ...(isJsonObject(status) && { status: translateStatus(status, targetVersion) }),
    ...(isJsonObject(artifact) && { artifact: translateParts(artifact, targetVersion) }),
    ...(Array.isArray(artifacts) && {
      artifacts: toObjectArray(artifacts).map((item) => translateParts(item, targetVersion)),
    }),
    ...(Array.isArray(history) && {
      history: toObjectArray(history).map((item) => translateMessage(item, targetVersion)),
    }),
    ...(targetVersion === '0.3' && kind === 'statusUpdate' && { final: !isTaskRunning(status) }),
  };
}

/** Translates `result` from the other A2A version to `targetVersion`. */
export function translateResult(
  result: JsonObject,
  targetVersion: A2aVersion,
  { isAlwaysTask }: { isAlwaysTask: boolean },
): JsonObject {
  const payload = parsePayload(result);
  const body = translateBody(payload, targetVersion);
  return targetVersion === '0.3' || isAlwaysTask ? body : { [payload.kind]: body };
}
