import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { ToolgateError, type ErrorCode } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { Logger } from '@toolgate/telemetry';
import { getHttpStatus } from '../../http/error-reply.ts';
import { createErrorResult } from '../../tools/results.ts';
import type { McpRequestContext } from './request-context.ts';

export const HEADER_MISMATCH = -32020;

const JSON_RPC_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_request: ProtocolErrorCode.InvalidParams,
  invalid_field: ProtocolErrorCode.InvalidParams,
  invalid_arguments: ProtocolErrorCode.InvalidParams,
  missing_parameter: ProtocolErrorCode.InvalidParams,
  not_found: ProtocolErrorCode.InvalidParams,
  tool_not_found: ProtocolErrorCode.InvalidParams,
  forbidden: ProtocolErrorCode.InvalidRequest,
  server_denied: ProtocolErrorCode.InvalidRequest,
  tool_denied: ProtocolErrorCode.InvalidRequest,
};

/**
 * JSON-RPC error codes specific to the gateway-to-upstream connection. They are mapped to `InternalError` so that the
 * client does not attribute them to its own request.
 */
const HOP_SPECIFIC_CODES = new Set([HEADER_MISMATCH, ProtocolErrorCode.UnsupportedProtocolVersion]);

function toRelayedError({ code, detail: { data } }: ToolgateError, isModern: boolean): ProtocolError | undefined {
  if (code !== 'upstream_error' || !isJsonObject(data) || typeof data.code !== 'number') return undefined;
  const isForOtherVersion =
    data.code ===
    (isModern ? ProtocolErrorCode.UrlElicitationRequired : ProtocolErrorCode.MissingRequiredClientCapability);
  const relayedCode =
    isForOtherVersion || HOP_SPECIFIC_CODES.has(data.code) ? ProtocolErrorCode.InternalError : data.code;
  return new ProtocolError(relayedCode, String(data.message), data.data);
}

function getJsonRpcCode({ code, detail }: ToolgateError, isModern: boolean): number {
  if (isModern && code === 'capability_missing') return ProtocolErrorCode.MissingRequiredClientCapability;
  if (isModern && code === 'invalid_request' && detail.param === 'headers') return HEADER_MISMATCH;
  return JSON_RPC_CODES[code] ?? ProtocolErrorCode.InternalError;
}

export function toProtocolError(error: ToolgateError, isModern: boolean): ProtocolError {
  return (
    toRelayedError(error, isModern) ??
    new ProtocolError(getJsonRpcCode(error, isModern), error.message, error.detail.data)
  );
}

/**
 * Returns whether a failed tool call is reported as a JSON-RPC error. Other failures become `isError` results for the
 * model.
 */
function isProtocolFailure(error: ToolgateError, isModern: boolean): boolean {
  // The key was revoked during the call. `OpenStreamRegistry` reports the same error if it detects that first.
  if (getHttpStatus(error.code) === 401) return true;
  if (error.code === 'capability_missing') return isModern;
  if (error.code === 'invalid_field') return error.detail.param === 'requestState';
  return error.code === 'invalid_request' || toRelayedError(error, isModern) !== undefined;
}

/** Returns the `isError` result for a failed tool call, or throws the `ProtocolError` to send to the client. */
export function convertHandlerError(
  thrown: unknown,
  method: string,
  { toolContext, isModern }: McpRequestContext,
  logger: Logger,
): JsonObject {
  const error = ToolgateError.from(thrown);
  if (error.cause) logger.error({ err: error.cause, requestId: toolContext.caller.requestId }, 'MCP request failed');
  if (method === 'tools/call' && !isProtocolFailure(error, isModern)) return createErrorResult(error);
  throw toProtocolError(error, isModern);
}
