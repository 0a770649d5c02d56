import type { JSONRPCMessage, MessageExtraInfo, RequestId, Transport } from '@modelcontextprotocol/client';
import type { UpstreamFailure } from '../../../http-client/upstream-failure.ts';

const INTERNAL_ERROR = -32_603;

export interface ResponseLimits {
  result_bytes: number;
  json_depth: number;
}

/** `relatedRequestId` identifies the request on whose stream a message arrived, if the transport knows it. */
export interface MessageOrigin extends MessageExtraInfo {
  relatedRequestId?: RequestId;
}

/** An SDK transport that preserves large numbers and unknown fields. An invalid response fails only its request. */
export interface UpstreamTransport extends Transport {
  /** The cause, if the transport closed unexpectedly. */
  readonly failure?: UpstreamFailure;
  /** Set by the connection: the root key that a response is for, by the request's `relatedRequestId` if known. */
  findRootId?(relatedRequestId: RequestId | undefined): string | undefined;
  /** Opens the notification stream, on transports that have a separate one. */
  listen?(onResumed: () => void): Promise<void>;
}

/**
 * Builds an error response that fails request `id`. The SDK exposes `failure` as `data` on the error that it throws.
 */
export function createFailureResponse(id: RequestId, failure: UpstreamFailure): JSONRPCMessage {
  return { jsonrpc: '2.0', id, error: { code: INTERNAL_ERROR, message: failure.message, data: failure } };
}
