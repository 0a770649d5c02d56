import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { ReadThrottle } from '../fairness/read-throttle.ts';
import { UpstreamFailure } from './upstream-failure.ts';
import type { HeaderMap } from './forwarded-headers.ts';

const MAX_REDIRECTS = 5;

export interface OutboundRequest {
  url: URL;
  method: string;
  headers: HeaderMap;
  body?: string | Buffer;
  /**
   * A cross-origin redirect is never followed. If set, it is returned as the response instead of failing the request.
   */
  returnsForeignRedirect?: boolean;
  /** The root key whose share a large response counts against. */
  findRootId?(this: void): string | undefined;
}

/** If either method throws, the request is aborted with that error. */
export interface ResponseReader {
  start(status: number, headers: IncomingHttpHeaders): void;
  data(chunk: Buffer): void;
}

/** An HTTP request that is read through callbacks instead of a stream. It tracks whether a failed request was sent. */
export class HttpRequestHandle implements Dispatcher.DispatchHandler {
  /** Settles when the response has ended. */
  readonly done: Promise<void>;
  private readonly dispatcher: Dispatcher;
  private readonly request: OutboundRequest;
  private readonly reader: ResponseReader;
  private readonly throttle: ReadThrottle;
  private receivedBytes = 0;
  private resolve!: () => void;
  private reject!: (error: unknown) => void;
  private url: URL;
  private redirect: URL | undefined;
  private redirectCount = 0;
  /** Set once the request is assigned to a connected socket. */
  private controller: Dispatcher.DispatchController | undefined;
  private abortReason: Error | undefined;

  constructor(dispatcher: Dispatcher, request: OutboundRequest, reader: ResponseReader) {
    this.dispatcher = dispatcher;
    this.request = request;
    this.reader = reader;
    this.url = request.url;
    this.throttle = new ReadThrottle(request.findRootId);
    this.done = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.dispatch();
  }

  abort(reason: Error): void {
    this.abortReason ??= reason;
    this.reject(reason);
    this.throttle.release();
    this.controller?.abort(reason);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.abortReason) controller.abort(this.abortReason);
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    try {
      this.redirect = this.findRedirectTarget(status, headers.location);
      if (!this.redirect) this.reader.start(status, headers);
    } catch (error) {
      this.abort(error as Error);
    }
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.redirect || this.abortReason) return;
    try {
      this.throttle.update(controller, (this.receivedBytes += chunk.length));
      this.reader.data(chunk);
    } catch (error) {
      this.abort(error as Error);
    }
  }

  onResponseEnd(): void {
    this.controller = undefined;
    this.throttle.release();
    if (!this.redirect) return this.resolve();
    this.url = this.redirect;
    this.dispatch();
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.throttle.release();
    this.reject(UpstreamFailure.fromSystemError(this.controller ? 'lost' : 'unreachable', error));
  }

  private dispatch(): void {
    const { method, headers, body } = this.request;
    const { origin, pathname, search } = this.url;
    this.dispatcher.dispatch({ origin, path: pathname + search, method, headers, body }, this);
  }

  /** Credentials must not leave the origin, and only 307 and 308 guarantee that a request with a body did not run. */
  private findRedirectTarget(status: number, location: string | undefined): URL | undefined {
    const isFollowable =
      status === 307 || status === 308 || (status >= 301 && status <= 303 && this.request.method === 'GET');
    if (!isFollowable || location === undefined) return undefined;
    const target = URL.parse(location, this.url.href);
    if (target?.origin !== this.url.origin) {
      if (this.request.returnsForeignRedirect) return undefined;
      throw new UpstreamFailure('rejected', 'a redirect to another origin', status);
    }
    if (++this.redirectCount > MAX_REDIRECTS) throw new UpstreamFailure('rejected', 'too many redirects', status);
    return target;
  }
}
