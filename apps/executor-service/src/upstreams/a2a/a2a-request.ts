import { randomUUID } from 'node:crypto';
import { JsonObjectSchema, ToolgateError } from '@toolgate/contracts';
import type { A2aVersion, AgentEndpoint } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { translateMessage } from './a2a-translation.ts';

export const RPC_CODES = {
  unknownMethod: -32_601,
  invalidParams: -32_602,
  taskNotFound: -32_001,
  noPushNotifications: -32_003,
  unsupported: -32_004,
  wrongVersion: -32_009,
} as const;

const METHODS = [
  { '0.3': 'message/send', '1.0': 'SendMessage', sends: true, streams: false },
  { '0.3': 'message/stream', '1.0': 'SendStreamingMessage', sends: true, streams: true },
  { '0.3': 'tasks/get', '1.0': 'GetTask', sends: false, streams: false },
  { '0.3': 'tasks/cancel', '1.0': 'CancelTask', sends: false, streams: false },
  { '0.3': 'tasks/resubscribe', '1.0': 'SubscribeToTask', sends: false, streams: true },
] as const;

// Unknown fields are stripped, because an agent might accept `task_id` in place of the `taskId` whose ownership was
// checked.
const commonFields = { metadata: JsonObjectSchema.nullish() };
const SendSchema = z.object({
  ...commonFields,
  message: z.object({
    ...commonFields,
    kind: z.literal('message').optional(),
    messageId: z.string().default(() => randomUUID()),
    role: z.string(),
    parts: z.array(JsonObjectSchema),
    taskId: z.string().nullish(),
    contextId: z.string().nullish(),
    referenceTaskIds: z.array(z.string()).max(100).nullish(),
    extensions: z.array(z.string()).nullish(),
  }),
  configuration: z
    .object({
      acceptedOutputModes: z.array(z.string()).nullish(),
      historyLength: z.int().nullish(),
      blocking: z.boolean().nullish(),
      returnImmediately: z.boolean().nullish(),
      pushNotificationConfig: z.unknown().optional(),
      taskPushNotificationConfig: z.unknown().optional(),
    })
    .nullish(),
});
const TaskSchema = z.object({ ...commonFields, id: z.string().min(1), historyLength: z.int().nullish() });

/** A validated request, in the caller's A2A version. */
export interface A2aRequest {
  method: (typeof METHODS)[number];
  version: A2aVersion;
  params: z.infer<typeof SendSchema> | z.infer<typeof TaskSchema>;
}

export function createRpcError(code: number, message: string): ToolgateError {
  return new ToolgateError('invalid_request', message, { data: { code, message } });
}

function createPushUnsupportedError(): ToolgateError {
  return createRpcError(
    RPC_CODES.noPushNotifications,
    'Toolgate relays no push notifications. Stream or poll the task.',
  );
}

function createUnknownMethodError(name: string): ToolgateError {
  if (/PushNotificationConfig/i.test(name)) return createPushUnsupportedError();
  if (/^(ListTasks|GetExtendedAgentCard|agent\/getAuthenticatedExtendedCard)$/.test(name)) {
    return createRpcError(
      RPC_CODES.unsupported,
      `Toolgate does not relay ${name}, whose response is not restricted to one key.`,
    );
  }
  return createRpcError(RPC_CODES.unknownMethod, `Method '${name.slice(0, 100)}' not found`);
}

export function parseA2aRequest(name: string, rawParams: JsonObject): A2aRequest {
  const method = METHODS.find((known) => known['0.3'] === name || known['1.0'] === name);
  if (!method) throw createUnknownMethodError(name);
  const { data: params, error } = (method.sends ? SendSchema : TaskSchema).safeParse(rawParams);
  if (!params) {
    const issues = error.issues.slice(0, 5).map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
    throw createRpcError(RPC_CODES.invalidParams, issues.join('; '));
  }
  const configuration = 'message' in params ? params.configuration : undefined;
  if (configuration?.pushNotificationConfig || configuration?.taskPushNotificationConfig)
    throw createPushUnsupportedError();
  return { method, version: method['1.0'] === name ? '1.0' : '0.3', params };
}

/** Lists the task and context ids that the request references. */
export function listReferencedIds({ params }: A2aRequest): { tasks: string[]; contexts: string[] } {
  if ('id' in params) return { tasks: [params.id], contexts: [] };
  const { taskId, contextId, referenceTaskIds } = params.message;
  return { tasks: [...(taskId ? [taskId] : []), ...(referenceTaskIds ?? [])], contexts: contextId ? [contextId] : [] };
}

function translateSend(
  { message, configuration, metadata }: z.infer<typeof SendSchema>,
  targetVersion: A2aVersion,
): JsonObject {
  const { acceptedOutputModes, historyLength, blocking, returnImmediately } = configuration ?? {};
  const blockingOptions =
    targetVersion === '1.0' ? { returnImmediately: blocking === false } : { blocking: !returnImmediately };
  return {
    message: translateMessage(message, targetVersion),
    configuration: { acceptedOutputModes, historyLength, ...blockingOptions },
    metadata,
  };
}

/** Serializes the request as JSON-RPC in the A2A version of `endpoint`. */
export function serializeA2aRequest({ method, version, params }: A2aRequest, endpoint: AgentEndpoint): string {
  const translatedParams =
    version === endpoint.version || 'id' in params ? params : translateSend(params, endpoint.version);
  const tenant = endpoint.version === '1.0' ? endpoint.tenant : undefined;
  return JSON.stringify({
    jsonrpc: '2.0',
    id: randomUUID(),
    method: method[endpoint.version],
    params: { ...translatedParams, tenant },
  });
}
