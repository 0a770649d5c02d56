import type { ServerResponse } from 'node:http';
import type { AuthInfo, JSONRPCMessage, ServerContext } from '@modelcontextprotocol/server';
import type { ToolRequestContext } from '../../tools/tool-request-context.ts';
import type { Session } from '../sessions/mcp-session.service.ts';

/** The destination of the JSON-RPC messages that belong to one request. */
export interface ReplyChannel {
  /** The HTTP response that carries the messages. */
  readonly response: ServerResponse;
  /** Sends a notification or an input request before the response. */
  emit(message: JSONRPCMessage): void;
  /** A cancelled request ends with no response. */
  finish(response?: JSONRPCMessage): void;
}

/**
 * The caller and client properties of one request. SDK servers are shared between callers, so they store none of these.
 */
export interface McpRequestContext {
  toolContext: ToolRequestContext;
  /** Whether the client uses protocol version 2026-07-28. */
  isModern: boolean;
  /** Whether the client accepts an event stream, and so can receive messages before the response. */
  acceptsStream: boolean;
  /** Whether the client is on `/mcp/proxy`. */
  isProxy?: boolean;
  session?: Session;
  /** Unset when the SDK's transport writes the response. */
  reply?: ReplyChannel;
}

/** The part of the SDK's per-request context that handlers use. `ToolCallRelayService` provides its own. */
export type RequestScope = Pick<ServerContext['mcpReq'], '_meta' | 'inputResponses' | 'notify' | 'signal'> & {
  envelope?: object;
  requestState?: () => string | undefined;
};

/** Cancels a request. If `message` is given, the client receives it as a JSON-RPC error. */
export type Cancel = (message?: string) => void;

/** `authInfo` is the one value that the SDK carries from a transport to a handler. */
export function toAuthInfo(requestContext: McpRequestContext): AuthInfo {
  return { token: '', clientId: '', scopes: [], extra: { requestContext } };
}

export function getRequestContext(context: ServerContext): McpRequestContext {
  return context.http!.authInfo!.extra!.requestContext as McpRequestContext;
}
