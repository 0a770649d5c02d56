import type { IncomingHttpHeaders } from 'node:http';
import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/client';
import { BoundedBodyBuffer } from '../../../http-client/bounded-body-buffer.ts';
import type { ResponseReader } from '../../../http-client/http-request-handle.ts';
import { decodeMessage } from './decode.ts';
import { createEventReader, isEventStream } from '../../../http-client/event-reader.ts';
import type { LineReader } from '../../../http-client/line-reader.ts';
import type { ResponseLimits } from './upstream-transport.ts';

const DEFAULT_RETRY_MS = 1_000;

/** Reads the messages of a streamable HTTP response, in JSON or as events, and of the streams that resume it. */
export class McpResponseReader implements ResponseReader {
  status = 0;
  retryAfter: string | undefined;
  /** Whether the JSON-RPC response has been received. */
  hasResponse = false;
  lastEventId: string | undefined;
  retryMs = DEFAULT_RETRY_MS;
  onStart: ((headers: IncomingHttpHeaders) => void) | undefined;
  private readonly id: RequestId | undefined;
  private readonly limits: ResponseLimits;
  private readonly onMessage: (message: JSONRPCMessage) => void;
  private body: BoundedBodyBuffer | undefined;
  private events: LineReader | undefined;

  constructor(id: RequestId | undefined, limits: ResponseLimits, onMessage: (message: JSONRPCMessage) => void) {
    this.id = id;
    this.limits = limits;
    this.onMessage = onMessage;
  }

  get isStream(): boolean {
    return this.events !== undefined;
  }

  start(status: number, headers: IncomingHttpHeaders): void {
    this.status = status;
    this.retryAfter = headers['retry-after'];
    const isStream = status === 200 && isEventStream(headers['content-type']);
    this.events = isStream ? this.readEvents() : undefined;
    this.body = isStream ? undefined : new BoundedBodyBuffer(this.limits.result_bytes, headers['content-length']);
    this.onStart?.(headers);
  }

  data(chunk: Buffer): void {
    (this.events ?? this.body)?.push(chunk);
  }

  /** The body, unless it was a stream of events. */
  getText(): string {
    return this.body?.toBuffer().toString() ?? '';
  }

  accept(text: string): void {
    const message = decodeMessage(text, this.limits);
    if (!message) return;
    if (!('method' in message)) {
      if (message.id !== this.id && this.id !== undefined) return;
      this.hasResponse = true;
    }
    this.onMessage(message);
  }

  private readEvents(): LineReader {
    return createEventReader(
      this.limits.result_bytes,
      {
        onId: (id) => (this.lastEventId = id || undefined),
        onRetry: (retryMs) => (this.retryMs = retryMs),
        onEvent: ({ event = 'message', data }) => event === 'message' && data !== '' && this.accept(data),
      },
      (failure) => {
        throw failure;
      },
    );
  }
}
