import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { ErrorCode, ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/json';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ErrorStyle } from './route-access.ts';

/** Maps each error code to its HTTP status and to the `type` field of LiteLLM's error body. */
const HTTP_ERRORS: Record<ErrorCode, [status: number, type: string]> = {
  invalid_request: [400, 'bad_request_error'],
  malformed_json: [400, 'bad_request_error'],
  missing_parameter: [400, 'bad_request_error'],
  conflict: [400, 'bad_request_error'],
  invalid_arguments: [400, 'bad_request_error'],
  capability_missing: [400, 'bad_request_error'],
  unauthenticated: [401, 'auth_error'],
  unknown_key: [401, 'token_not_found_in_db'],
  expired_key: [401, 'expired_key'],
  admin_only: [403, 'auth_error'],
  forbidden: [403, 'auth_error'],
  address_denied: [403, 'auth_error'],
  tool_search_disabled: [403, 'auth_error'],
  server_denied: [403, 'auth_error'],
  tool_denied: [403, 'auth_error'],
  account_not_connected: [403, 'auth_error'],
  not_found: [404, 'not_found_error'],
  tool_not_found: [404, 'not_found_error'],
  too_large: [413, 'bad_request_error'],
  invalid_field: [422, 'validation_error'],
  rate_limited: [429, 'rate_limit_error'],
  cancelled: [499, 'cancelled'],
  internal: [500, 'internal_server_error'],
  upstream_error: [502, 'upstream_error'],
  upstream_unavailable: [502, 'upstream_error'],
  outcome_unknown: [502, 'upstream_error'],
  unavailable: [503, 'service_unavailable'],
  timeout: [504, 'timeout_error'],
};

export function getHttpStatus(code: ErrorCode): number {
  return HTTP_ERRORS[code][0];
}

/** Sends the HTTP status and headers for `error`, with a `body` that the route provides. */
export function sendErrorBody(
  reply: FastifyReply,
  error: ToolgateError,
  body: object,
  status = getHttpStatus(error.code),
): void {
  const { retryAfterSeconds, data } = error.detail;
  if (retryAfterSeconds !== undefined) reply.header('retry-after', Math.max(1, Math.ceil(retryAfterSeconds)));
  if (error.code === 'rate_limited' && isJsonObject(data)) {
    for (const name of ['rate_limit_type', 'reset_at']) if (data[name]) reply.header(name, data[name]);
  }
  if (status === 401 && !reply.hasHeader('www-authenticate')) reply.header('www-authenticate', 'Bearer');
  reply.status(status).header('x-toolgate-error', error.code).type('application/json').send(JSON.stringify(body));
}

function createErrorBody(style: ErrorStyle, { code, message, detail }: ToolgateError, status: number): object {
  if (style === 'mcp' && code === 'malformed_json') {
    return { jsonrpc: '2.0', error: { code: ProtocolErrorCode.ParseError, message }, id: null };
  }
  if (style === 'mcp') return { detail: message };
  if (style === 'envelope' || status === 401) {
    return { error: { message, type: HTTP_ERRORS[code][1], param: detail.param ?? 'None', code: String(status) } };
  }
  if (style === 'named') return { detail: { error: code, message } };
  return { detail: style === 'detail' ? { error: message } : message };
}

/** Sends `error` in the format that LiteLLM uses for the request's route. */
export function sendError(request: FastifyRequest, reply: FastifyReply, error: ToolgateError): void {
  const style = request.routeOptions.config?.errors ?? 'envelope';
  // LiteLLM rejects a non-admin with 401 on its key, team and user routes, and with 403 on its registry routes.
  const status = error.code === 'admin_only' && style === 'envelope' ? 401 : getHttpStatus(error.code);
  sendErrorBody(reply, error, createErrorBody(style, error, status), status);
}
