import type { ServerResponse } from 'node:http';
import { ProtocolErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { HEADER_MISMATCH } from '../handlers/errors.ts';
import { EventStream, type McpSettings } from '../../http/event-stream.ts';
import type { McpRequestContext, ReplyChannel } from '../handlers/request-context.ts';

const BAD_REQUEST_CODES = new Set([HEADER_MISMATCH, ProtocolErrorCode.MissingRequiredClientCapability]);

/**
 * Responds to one POST with JSON. It switches to an event stream if a message precedes the response or `keep_alive`
 * elapses.
 */
export class HttpReplyChannel implements ReplyChannel {
  readonly response: ServerResponse;
  private readonly exchange: McpRequestContext;
  private readonly settings: McpSettings;
  private readonly onStream: () => void;
  private readonly streamTimer: NodeJS.Timeout | undefined;
  private stream: EventStream | undefined;

  constructor(
    response: ServerResponse,
    requestContext: McpRequestContext,
    settings: McpSettings,
    onStream: () => void,
  ) {
    this.response = response;
    this.exchange = requestContext;
    this.settings = settings;
    this.onStream = onStream;
    // Proxies and clients time out on an idle response, and only an event stream can carry keep-alive comments.
    if (requestContext.acceptsStream)
      this.streamTimer = setTimeout(() => this.openStream(), settings.keep_alive * 1000);
  }

  emit(message: JSONRPCMessage): void {
    this.openStream().send(message);
  }

  finish(message?: JSONRPCMessage): void {
    clearTimeout(this.streamTimer);
    if (this.stream) {
      if (message) this.stream.send(message);
      this.stream.end();
    } else if (message) {
      const isBadRequest = this.exchange.isModern && 'error' in message && BAD_REQUEST_CODES.has(message.error.code);
      const body = JSON.stringify(message);
      const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
      this.response.writeHead(isBadRequest ? 400 : 200, headers).end(body);
    } else {
      this.response.writeHead(202).end();
    }
  }

  private openStream(): EventStream {
    if (this.stream) return this.stream;
    this.stream = new EventStream(this.response, this.settings);
    this.onStream();
    return this.stream;
  }
}
