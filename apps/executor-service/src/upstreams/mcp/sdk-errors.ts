import { ProtocolError, ProtocolErrorCode, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, parseJson } from '@toolgate/json';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { UpstreamTransport } from './transports/upstream-transport.ts';
import { createCapabilityError } from './capabilities.ts';

/** Converts an SDK error to an `UpstreamFailure`, or to the upstream's JSON-RPC error with secrets redacted. */
export function convertSdkError(
  error: unknown,
  clientTransport: UpstreamTransport,
  redact: (text: string) => string,
): UpstreamFailure | ToolgateError {
  if (error instanceof UpstreamFailure || error instanceof ToolgateError) return error;
  if (error instanceof SdkHttpError) return UpstreamFailure.fromStatus(error.status);
  if (error instanceof ProtocolError) return convertProtocolError(error, redact);
  if (error instanceof SdkError && error.cause instanceof UpstreamFailure) return error.cause;
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
    return new UpstreamFailure('timeout', 'no answer');
  // A request in flight may have run, even if the session has ended.
  return new UpstreamFailure(
    'lost',
    clientTransport.failure?.message ?? redact(error instanceof Error ? error.message : String(error)),
  );
}

function convertProtocolError(
  { code, message, data }: ProtocolError,
  redact: (text: string) => string,
): UpstreamFailure | ToolgateError {
  if (data instanceof UpstreamFailure) return data;
  if (code === Number(ProtocolErrorCode.UnsupportedProtocolVersion))
    return new UpstreamFailure('stale', 'it no longer supports this MCP protocol version');
  if (
    code === Number(ProtocolErrorCode.MissingRequiredClientCapability) &&
    isJsonObject(data) &&
    isJsonObject(data.requiredCapabilities)
  ) {
    return createCapabilityError(data.requiredCapabilities);
  }
  const redactStrings = (_key: string, value: unknown): unknown => (typeof value === 'string' ? redact(value) : value);
  return new ToolgateError('upstream_error', redact(message), {
    data: parseJson(JSON.stringify({ code, message, data }, redactStrings)),
  });
}
