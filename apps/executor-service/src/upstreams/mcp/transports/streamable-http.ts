import { setTimeout as sleep } from 'node:timers/promises';
import {
  PROTOCOL_VERSION_META_KEY,
  SdkErrorCode,
  SdkHttpError,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { CompactingMap } from '@toolgate/messaging';
import { ExponentialBackoff, noJitterGenerator } from 'cockatiel';
import { CookieJar } from 'tough-cookie';
import { UpstreamFailure } from '../../../http-client/upstream-failure.ts';
import type { HeaderMap } from '../../../http-client/forwarded-headers.ts';
import type { HttpRequestHandle } from '../../../http-client/http-request-handle.ts';
import type { HttpClientService } from '../../../http-client/http-client.service.ts';
import { EVENT_STREAM } from '../../../http-client/event-reader.ts';
import { McpResponseReader } from './mcp-response-reader.ts';
import type { ResponseLimits, UpstreamTransport, MessageOrigin } from './upstream-transport.ts';
import { encodeHeaderValue } from './mcp-headers.ts';

const NOTIFICATION_TIMEOUT_MS = 10_000;
const SESSION_DELETE_TIMEOUT_MS = 2_000;
/** Some servers send a stream's headers only with its first event. */
const STREAM_OPEN_TIMEOUT_MS = 250;
const SWEEP_INTERVAL_MS = 2_000;
const MIN_RETRY_MS = 50;
const MAX_RETRY_MS = 30_000;
const RECONNECT_BACKOFF = new ExponentialBackoff({
  initialDelay: 250,
  maxDelay: MAX_RETRY_MS,
  generator: noJitterGenerator,
});

export interface HttpTransportOptions {
  http: HttpClientService;
  url: URL;
  /** Returns the credential headers for a message that is sent without `options.headers`. */
  headers(): Promise<HeaderMap>;
  getLimits(): ResponseLimits;
}

/** A request or the notification stream. `handle` is replaced each time the stream is resumed. */
interface OpenStream {
  handle?: HttpRequestHandle;
  response: McpResponseReader;
  stopped: boolean;
  isModern: boolean;
  relatedRequestId?: RequestId;
}

function stopStream(stream: OpenStream): void {
  stream.stopped = true;
  stream.handle?.abort(new UpstreamFailure('cancelled', 'cancelled'));
}

/**
 * Streamable HTTP for all protocol versions. It uses undici's callbacks, because fetch and web streams would triple a
 * call's cost.
 */
export class StreamableHttpTransport implements UpstreamTransport {
  sessionId: string | undefined;
  failure: UpstreamFailure | undefined;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage, origin?: MessageOrigin) => void;
  findRootId?: UpstreamTransport['findRootId'];
  private readonly options: HttpTransportOptions;
  private readonly streams = new CompactingMap<RequestId | symbol, OpenStream>();
  private cookies: CookieJar | undefined;
  private version: string | undefined;
  private sweeper: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(options: HttpTransportOptions) {
    this.options = options;
  }

  async start(): Promise<void> {}

  setProtocolVersion(version: string): void {
    this.version = version;
  }

  send(message: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    if ('method' in message && 'id' in message) return this.request(message, options);
    if ('method' in message && message.method === 'notifications/cancelled') {
      return this.cancel(message.params?.requestId as RequestId, message);
    }
    return this.postMessage(message);
  }

  async listen(onResumed: () => void): Promise<void> {
    const opened = Promise.withResolvers<void>();
    let openCount = 0;
    void this.runNotificationStream(() => (openCount++ === 0 ? opened.resolve() : onResumed()))
      .catch((error: Error) => this.onerror?.(error))
      .finally(opened.resolve);
    await Promise.race([opened.promise, sleep(STREAM_OPEN_TIMEOUT_MS)]);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.onclose?.();
    for (const stream of this.streams.values()) stopStream(stream);
    if (this.sessionId === undefined || this.failure) return;
    const { http, url } = this.options;
    try {
      const headers = this.addProtocolHeaders(await this.options.headers());
      await http.request({ url, method: 'DELETE', headers, timeoutMs: SESSION_DELETE_TIMEOUT_MS });
    } catch (error) {
      this.onerror?.(error as Error);
    }
  }

  private async request(
    message: JSONRPCRequest,
    { headers: baseHeaders, relatedRequestId }: TransportSendOptions,
  ): Promise<void> {
    const { id, method, params } = message;
    const version = params?._meta?.[PROTOCOL_VERSION_META_KEY];

    const origin = { relatedRequestId };
    const response = new McpResponseReader(id, this.options.getLimits(), (received) =>
      this.onmessage?.(received, origin),
    );
    const stream: OpenStream = { response, stopped: false, isModern: typeof version === 'string', relatedRequestId };
    response.onStart = (headers) => {
      if (method === 'initialize') this.sessionId = headers['mcp-session-id']?.toString();
      this.storeCookies(headers['set-cookie']);
    };
    this.streams.set(id, stream);
    this.sweeper ??= setInterval(() => this.closeCompletedStreams(), SWEEP_INTERVAL_MS).unref();
    try {
      const headers = this.addProtocolHeaders(baseHeaders ?? (await this.options.headers()));
      if (typeof version === 'string') {
        const name = method === 'resources/read' ? params?.uri : params?.name;
        headers['mcp-protocol-version'] = version;
        headers['mcp-method'] = method;
        if (typeof name === 'string') headers['mcp-name'] = encodeHeaderValue(name);
      }
      await this.read(stream, headers, JSON.stringify(message));
      if (!response.isStream) this.acceptBody(response, method);
      while (!response.hasResponse) await this.resume(stream, headers);
    } catch (error) {
      if (!response.hasResponse && !stream.stopped) throw error;
    } finally {
      this.streams.delete(id);
    }
  }

  /** A stream that breaks after an event with an id is not an error yet, since it can be resumed. */
  private async read(stream: OpenStream, headers: HeaderMap, body?: string): Promise<void> {
    const { response } = stream;
    if (stream.stopped) throw new UpstreamFailure('cancelled', 'cancelled');
    const { http, url } = this.options;
    const findRootId = (): string | undefined => this.findRootId?.(stream.relatedRequestId);
    const handle = http.stream(
      { url, method: body === undefined ? 'GET' : 'POST', headers, body, findRootId },
      response,
    );
    stream.handle = handle;
    try {
      await handle.done;
    } catch (error) {
      if (response.lastEventId === undefined || (error as UpstreamFailure).kind !== 'lost') throw error;
    }
  }

  private acceptBody(response: McpResponseReader, method: string): void {
    const { status } = response;
    const text = response.getText();
    if (this.isSessionExpired(status, text)) throw new UpstreamFailure('stale', 'it has ended the session', status);
    if (status !== 401 && status !== 403 && status !== 429) response.accept(text);
    if (response.hasResponse || status < 300) return;
    // The SDK detects the protocol version from the probe's status and body.
    if (method === 'server/discover')
      throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, `HTTP ${status}`, { status, text });
    const mayHaveChangedVersion = this.sessionId === undefined && [400, 404, 405].includes(status);
    throw mayHaveChangedVersion
      ? new UpstreamFailure('stale', `HTTP ${status}`, status)
      : UpstreamFailure.fromStatus(status, response.retryAfter);
  }

  /** The specification requires 404 for an unknown session, but many servers send 400. */
  private isSessionExpired(status: number, text: string): boolean {
    return (
      this.sessionId !== undefined && (status === 404 || (status === 400 && /session|not initialized/i.test(text)))
    );
  }

  /** Resumes a stream from `lastEventId`. The request is never resent. */
  private async resume(stream: OpenStream, headers: HeaderMap): Promise<void> {
    const { response } = stream;
    const lost = new UpstreamFailure('lost', 'its reply ended without a result');
    if (response.lastEventId === undefined || stream.isModern) throw lost;
    await sleep(Math.min(Math.max(response.retryMs, MIN_RETRY_MS), MAX_RETRY_MS), undefined, { ref: false });
    await this.read(stream, { ...headers, accept: EVENT_STREAM, 'last-event-id': response.lastEventId }).catch(
      (error: UpstreamFailure) => Promise.reject(error.kind === 'too_large' ? error : lost),
    );
    if (!response.isStream) throw lost;
  }

  /** Closes streams that the server left open after the response, which would leak one socket per call. */
  private closeCompletedStreams(): void {
    const requests = [...this.streams].filter(([id]) => typeof id !== 'symbol');
    for (const [, stream] of requests) if (stream.response.hasResponse) stopStream(stream);
    if (requests.length > 0) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }

  /** In 2026-07-28, closing the stream cancels a request. Earlier versions require `notification`. */
  private async cancel(id: RequestId, notification: JSONRPCMessage): Promise<void> {
    const stream = this.streams.get(id);
    if (!stream) return;
    try {
      if (!stream.isModern) await this.postMessage(notification);
    } finally {
      stopStream(stream);
    }
  }

  private async postMessage(message: JSONRPCMessage): Promise<void> {
    const { http, url } = this.options;
    const headers = this.addProtocolHeaders(await this.options.headers());
    const body = JSON.stringify(message);
    const { status } = await http.request({ url, method: 'POST', headers, body, timeoutMs: NOTIFICATION_TIMEOUT_MS });
    if (status >= 300) throw UpstreamFailure.fromStatus(status);
  }

  /** Keeps the notification stream open, reconnecting with backoff, until the server reports that it has none. */
  private async runNotificationStream(onOpen: () => void): Promise<void> {
    const response = new McpResponseReader(undefined, this.options.getLimits(), (message) => this.onmessage?.(message));
    const stream: OpenStream = { response, stopped: false, isModern: false };
    response.onStart = () => response.isStream && onOpen();
    this.streams.set(Symbol('notifications'), stream);
    for (let backoff = RECONNECT_BACKOFF.next(), isFirst = true; !this.closed; isFirst = false) {
      const startedAt = performance.now();
      response.status = 0;
      const headers: HeaderMap = { ...this.addProtocolHeaders(await this.options.headers()), accept: EVENT_STREAM };
      if (response.lastEventId !== undefined) headers['last-event-id'] = response.lastEventId;
      await this.read(stream, headers).catch((error: Error) => stream.stopped || this.onerror?.(error));

      const { status } = response;
      if (!isFirst && this.isSessionExpired(status, response.getText())) {
        this.failure = new UpstreamFailure('stale', 'it has ended the session', status);
        return this.onerror?.(this.failure);
      }
      const mayRecover = status === 0 || status >= 500 || response.isStream || (!isFirst && status !== 405);
      if (!mayRecover) return;
      backoff = performance.now() - startedAt > MAX_RETRY_MS ? RECONNECT_BACKOFF.next() : backoff.next(undefined);
      await sleep(backoff.duration, undefined, { ref: false });
    }
  }

  /** Load balancers pin a session with a cookie. A connection without a session serves many keys, so it keeps none. */
  private storeCookies(setCookie: string | string[] | undefined): void {
    if (this.sessionId === undefined || setCookie === undefined) return;
    this.cookies ??= new CookieJar();
    for (const cookie of [setCookie].flat())
      this.cookies.setCookieSync(cookie, this.options.url.href, { ignoreError: true });
  }

  private addProtocolHeaders(baseHeaders: Readonly<HeaderMap>): HeaderMap {
    const headers: HeaderMap = {
      ...baseHeaders,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
    if (this.sessionId !== undefined) headers['mcp-session-id'] = this.sessionId;
    const cookie = this.cookies?.getCookieStringSync(this.options.url.href);
    if (cookie) headers.cookie = headers.cookie ? `${headers.cookie}; ${cookie}` : cookie;
    if (this.version !== undefined) headers['mcp-protocol-version'] = this.version;
    return headers;
  }
}
