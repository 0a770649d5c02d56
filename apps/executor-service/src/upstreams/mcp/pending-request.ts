import type { UpstreamRequest } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { RequestListener } from '../upstream.ts';
import type { UpstreamInputRequest } from './capabilities.ts';

const LOG_LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/**
 * A listener that also handles input requests. `signal` cancels the input request. If `isAmbiguous` is set, the input
 * request may belong to another call, and stays open when this request ends.
 */
export interface InteractiveListener extends RequestListener {
  requestInput?(inputRequest: UpstreamInputRequest, signal: AbortSignal, isAmbiguous: boolean): Promise<JsonObject>;
}

/**
 * A request in flight. Its idle timeout restarts on each progress notification, and is suspended while input is
 * awaited.
 */
export class PendingRequest {
  readonly request: UpstreamRequest;
  readonly listener: InteractiveListener;
  openInputRequestCount = 0;
  /** Whether the server has sent its response. A cancelled or timed-out request may still be running upstream. */
  isCompleted = false;
  /** The capability that an input request required and the caller did not declare. */
  missingCapability: JsonObject | undefined;
  hasEnded = false;
  /** The number of open input requests that may belong to this request, whichever request delivers them. */
  private awaitedInputCount = 0;
  private completion: PromiseWithResolvers<void> | undefined;
  /** Set only if the timeout can be extended. Otherwise the SDK's timeout is used, which saves a signal and a timer. */
  private readonly idleTimeout:
    | { controller: AbortController; timer: NodeJS.Timeout; onAbort(this: void): void }
    | undefined;

  constructor(request: UpstreamRequest, listener: InteractiveListener, timeoutMs: number) {
    this.request = request;
    this.listener = listener;
    if (!request.progress && !listener.requestInput) return;
    const controller = new AbortController();
    const onAbort = (): void => controller.abort('The caller cancelled the request');
    const timer = setTimeout(
      () => this.awaitedInputCount === 0 && controller.abort('The request timed out'),
      timeoutMs,
    );
    this.idleTimeout = { controller, timer, onAbort };
    if (listener.signal.aborted) onAbort();
    listener.signal.addEventListener('abort', onAbort);
  }

  get signal(): AbortSignal {
    return this.idleTimeout?.controller.signal ?? this.listener.signal;
  }

  get hasIdleTimeout(): boolean {
    return this.idleTimeout !== undefined;
  }

  /** Created lazily. The first access must occur before `end`. */
  get ended(): Promise<void> {
    return (this.completion ??= Promise.withResolvers()).promise;
  }

  reportProgress(params: JsonObject): void {
    this.idleTimeout?.timer.refresh();
    this.listener.emit({ method: 'notifications/progress', params });
  }

  forwardLog(params: JsonObject): void {
    const { logLevel } = this.request;
    if (logLevel !== undefined && LOG_LEVELS.indexOf(params.level) >= LOG_LEVELS.indexOf(logLevel)) {
      this.listener.emit({ method: 'notifications/message', params });
    }
  }

  /** `candidates` are the client's requests that `inputRequest` may belong to, including this one. */
  async requestInput(
    inputRequest: UpstreamInputRequest,
    signal: AbortSignal,
    candidates: PendingRequest[],
  ): Promise<JsonObject> {
    if (!this.listener.requestInput)
      throw new UpstreamFailure('rejected', 'The client does not support input requests');
    this.openInputRequestCount++;
    for (const candidate of candidates) candidate.awaitedInputCount++;
    try {
      return await this.listener.requestInput(inputRequest, signal, candidates.length > 1);
    } finally {
      this.openInputRequestCount--;
      for (const candidate of candidates)
        if (--candidate.awaitedInputCount === 0 && !candidate.hasEnded) candidate.idleTimeout?.timer.refresh();
    }
  }

  end(): void {
    this.hasEnded = true;
    this.completion?.resolve();
    if (!this.idleTimeout) return;
    clearTimeout(this.idleTimeout.timer);
    this.listener.signal.removeEventListener('abort', this.idleTimeout.onAbort);
  }
}
