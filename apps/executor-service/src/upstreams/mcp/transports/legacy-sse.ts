import { setMaxListeners } from 'node:events';
import type { JSONRPCMessage, TransportSendOptions } from '@modelcontextprotocol/client';
import { UpstreamFailure } from '../../../http-client/upstream-failure.ts';
import type { HttpRequestHandle } from '../../../http-client/http-request-handle.ts';
import { decodeMessage } from './decode.ts';
import { EVENT_STREAM, createEventReader, isEventStream } from '../../../http-client/event-reader.ts';
import { createFailureResponse, type UpstreamTransport } from './upstream-transport.ts';
import type { HttpTransportOptions } from './streamable-http.ts';

/** Some servers respond to a POST only when its call ends, and the call has its own timeout. */
const POST_TIMEOUT_MS = 3_600_000;

/**
 * The 2024-11-05 HTTP+SSE transport. One stream delivers all messages, and its first event has the URL for POST
 * requests.
 */
export class LegacySseTransport implements UpstreamTransport {
  failure: UpstreamFailure | undefined;
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private readonly options: HttpTransportOptions;
  private readonly endpoint = Promise.withResolvers<URL>();
  private readonly closing = new AbortController();
  private stream: HttpRequestHandle | undefined;

  constructor(options: HttpTransportOptions) {
    this.options = options;
    setMaxListeners(0, this.closing.signal);
  }

  async start(): Promise<void> {
    const { http, url } = this.options;
    const events = createEventReader(
      this.options.getLimits().result_bytes,
      { onEvent: ({ event = 'message', data }) => this.accept(event, data) },
      (failure, id) => id !== undefined && this.onmessage?.(createFailureResponse(id, failure)),
    );
    const headers = { ...(await this.options.headers()), accept: EVENT_STREAM };
    this.stream = http.stream(
      { url, method: 'GET', headers },
      {
        start(status, { 'content-type': type }) {
          if (status !== 200) throw UpstreamFailure.fromStatus(status);
          if (!isEventStream(type)) throw new UpstreamFailure('rejected', 'it is not an MCP endpoint');
        },
        data: (chunk) => events.push(chunk),
      },
    );
    void this.stream.done
      .then(() => new UpstreamFailure('lost', 'it closed its event stream'))
      .catch((error: UpstreamFailure) => error)
      .then((failure) => {
        this.failure = failure;
        this.endpoint.reject(failure);
        return this.close();
      });
    await this.endpoint.promise;
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const { status, headers: responseHeaders } = await this.options.http.request({
      url: await this.endpoint.promise,
      method: 'POST',
      headers: { ...(options?.headers ?? (await this.options.headers())), 'content-type': 'application/json' },
      body: JSON.stringify(message),
      timeoutMs: POST_TIMEOUT_MS,
      signal: this.closing.signal,
    });
    if (status === 404) throw new UpstreamFailure('stale', 'it has ended the session', status);
    if (status >= 300) throw UpstreamFailure.fromStatus(status, responseHeaders['retry-after']);
  }

  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.onclose?.();
    this.closing.abort();
    this.stream?.abort(new UpstreamFailure('lost', 'the connection was closed'));
  }

  private accept(event: string, data: string): void {
    if (event === 'endpoint') {
      const endpoint = URL.parse(data, this.options.url.href);
      if (endpoint?.origin !== this.options.url.origin)
        throw new UpstreamFailure('rejected', 'it sent an endpoint on another origin');
      this.endpoint.resolve(endpoint);
    } else if (event === 'message') {
      const message = decodeMessage(data, this.options.getLimits());
      if (message) this.onmessage?.(message);
    }
  }
}
