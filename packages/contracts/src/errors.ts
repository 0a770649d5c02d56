import { z } from 'zod';

/** Every code that a caller can see, with its meaning. The gateway maps them to each protocol. */
export const ERROR_CODES = {
  invalid_request: 'The request cannot be carried out as sent.',
  malformed_json: 'The request is not JSON in UTF-8.',
  invalid_field: 'A field is missing or has the wrong type or value.',
  missing_parameter: 'A parameter that this request needs is absent.',
  conflict: 'The name or id is already taken.',
  too_large: 'The request or its result is over a configured limit.',
  not_found: 'The item does not exist, or the caller may not see it.',
  unauthenticated: 'The key is missing, malformed or blocked.',
  unknown_key: 'The key does not exist.',
  expired_key: 'The key has expired.',
  admin_only: 'Only a proxy admin may do this.',
  forbidden: 'The caller may not do this.',
  address_denied: "The caller's address is outside an allowed_ips list.",
  tool_search_disabled: 'The key does not have mcp_tool_search_enabled.',
  server_denied: "The server is outside the key's scope, or does not exist.",
  tool_denied: 'A rule on the key, team or server denies this tool or argument.',
  tool_not_found: 'No tool that the key may see has this name.',
  invalid_arguments: "The arguments do not fit the tool's schema.",
  capability_missing: 'The tool requires user input, which the client does not support.',
  account_not_connected: 'The caller must first connect their own account for this server.',
  rate_limited: 'A rate or concurrency limit was reached.',
  upstream_error: 'The upstream returned a protocol error.',
  upstream_unavailable: 'The upstream could not be reached, so the call did not run.',
  outcome_unknown: 'The connection to the upstream was lost during the call, so the call may have run.',
  timeout: 'The deadline passed.',
  cancelled: 'The caller cancelled the request.',
  unavailable: 'A service or the database is down or overloaded.',
  internal: 'A fault in Toolgate; the log has the cause under the request id.',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

export const ErrorBodySchema = z.object({
  code: z.enum(Object.keys(ERROR_CODES) as [ErrorCode]),
  message: z.string(),
  param: z.string().optional().describe('The field at fault'),
  retryAfterSeconds: z.number().optional(),
  data: z.unknown().optional().describe('Detail particular to the code, such as the JSON-RPC error of an upstream'),
});
export type ErrorBody = z.infer<typeof ErrorBodySchema>;

type ErrorDetail = Omit<ErrorBody, 'code' | 'message'>;

/** The message is public and says what to do. The cause is for the log alone and never crosses the bus. */
export class ToolgateError extends Error {
  override readonly name = 'ToolgateError';
  readonly code: ErrorCode;
  readonly detail: ErrorDetail;

  constructor(code: ErrorCode, message: string, { cause, ...detail }: ErrorDetail & { cause?: unknown } = {}) {
    super(message, { cause });
    this.code = code;
    this.detail = detail;
  }

  /** Anything unexpected becomes `internal`, so that its text cannot reach a caller. */
  static from(error: unknown): ToolgateError {
    if (error instanceof ToolgateError) return error;
    return new ToolgateError('internal', 'Toolgate failed to handle the request. Its log has the cause.', {
      cause: error,
    });
  }

  static fromBody({ code, message, ...detail }: ErrorBody): ToolgateError {
    return new ToolgateError(code, message, detail);
  }

  toBody(): ErrorBody {
    return { code: this.code, message: this.message, ...this.detail };
  }
}
