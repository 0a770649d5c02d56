import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { McpNotification, UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { ServerAccessService } from '../../access/server-access.service.ts';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import { getCredentials, type RequestListener } from '../upstream.ts';
import type { UpstreamInputRequest } from './capabilities.ts';
import type { InteractiveListener } from './pending-request.ts';

/** At these limits, the root key's oldest call is cancelled, and a further input request is rejected. */
const MAX_SUSPENDED_PER_ROOT_KEY = 64;
const MAX_OPEN_INPUT_REQUESTS = 32;

/** A call to a legacy upstream, which sends input requests while the call runs. It spans several client rounds. */
class ResumableCall implements InteractiveListener {
  private readonly controller = new AbortController();
  private readonly pendingInputRequests = new Map<
    string,
    { inputRequest: UpstreamInputRequest; submitResponse(this: void, response: JsonObject): void }
  >();
  private readonly outcome: Promise<UpstreamReply>;
  private inputRequestCount = 0;
  private listener: RequestListener | undefined;
  private onInputRequest: (() => void) | undefined;

  constructor(run: (listener: InteractiveListener) => Promise<UpstreamReply>) {
    this.outcome = run(this);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get inputRequests(): JsonObject {
    return Object.fromEntries([...this.pendingInputRequests].map(([name, { inputRequest }]) => [name, inputRequest]));
  }

  emit(notification: McpNotification): void {
    this.listener?.emit(notification);
  }

  async requestInput(
    inputRequest: UpstreamInputRequest,
    cancelSignal: AbortSignal,
    isAmbiguous: boolean,
  ): Promise<JsonObject> {
    if (this.pendingInputRequests.size >= MAX_OPEN_INPUT_REQUESTS) throw new Error('Too many input requests are open');
    const name = `question-${++this.inputRequestCount}`;
    const { promise, resolve, reject } = Promise.withResolvers<JsonObject>();
    const rejectInputRequest = (): void =>
      reject(new Error('The call ended before the input request received a response'));
    this.pendingInputRequests.set(name, { inputRequest, submitResponse: resolve });
    const abortListeners = [cancelSignal, this.signal].map((signal) => addAbortListener(signal, rejectInputRequest));
    if (!isAmbiguous) this.outcome.then(rejectInputRequest, rejectInputRequest);
    this.onInputRequest?.();
    return promise.finally(() => {
      this.pendingInputRequests.delete(name);
      for (const abortListener of abortListeners) abortListener[Symbol.dispose]();
    });
  }

  submitResponses(responses: JsonObject): void {
    for (const [name, { submitResponse }] of this.pendingInputRequests) {
      if (!isJsonObject(responses[name])) continue;
      this.pendingInputRequests.delete(name);
      submitResponse(responses[name]);
    }
  }

  /** Resolves with the call's reply, or with undefined when the call awaits input. */
  async runRound(listener: RequestListener): Promise<UpstreamReply | undefined> {
    if (this.pendingInputRequests.size > 0) return undefined;
    const cancel = (): void => this.cancel();
    this.listener = listener;
    if (listener.signal.aborted) cancel();
    listener.signal.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.onInputRequest = () => resolve(undefined);
        this.outcome.then(resolve, reject);
      });
    } finally {
      listener.signal.removeEventListener('abort', cancel);
      this.listener = undefined;
    }
  }

  cancel(): void {
    this.controller.abort();
  }
}

interface SuspendedCall {
  keyId: string;
  rootId: string;
  call: ResumableCall;
  expiryTimer: NodeJS.Timeout;
  stopWatching: (() => void) | undefined;
}

/**
 * Presents a legacy upstream's input requests as 2026-07-28 rounds. The call is suspended on this replica, and never
 * resent.
 */
export class SuspendedCallStore {
  private readonly replica: string;
  private readonly getTimeoutMs: () => number;
  private readonly access: ServerAccessService;
  private readonly calls = new Map<string, SuspendedCall>();

  constructor(replica: string, getTimeoutMs: () => number, access: ServerAccessService) {
    this.access = access;
    this.replica = replica;
    this.getTimeoutMs = getTimeoutMs;
  }

  begin(
    server: ServerDefinition,
    request: UpstreamRequest,
    listener: RequestListener,
    run: (listener: InteractiveListener) => Promise<UpstreamReply>,
  ): Promise<UpstreamReply> {
    return this.runRound(server, request, new ResumableCall(run), listener);
  }

  /** Each `handle` is valid once. */
  resume(
    handle: string,
    server: ServerDefinition,
    request: UpstreamRequest,
    listener: RequestListener,
  ): Promise<UpstreamReply> {
    const { keyId, inputResponses = {}, abandon } = request;
    const call = this.calls.get(handle)?.keyId === keyId ? this.remove(handle) : undefined;
    if (!call) {
      const message =
        'The call for this requestState has ended, or its input request already received a response. Check whether the call took effect before you make it again.';
      throw new ToolgateError('invalid_request', message, { param: 'requestState' });
    }
    if (abandon) {
      call.cancel();
      throw new UpstreamFailure('cancelled', 'cancelled');
    }
    call.submitResponses(inputResponses);
    return this.runRound(server, request, call, listener);
  }

  private async runRound(
    server: ServerDefinition,
    { keyId, rootId, tool }: UpstreamRequest,
    call: ResumableCall,
    listener: RequestListener,
  ): Promise<UpstreamReply> {
    const reply = await call.runRound(listener);
    if (reply) return reply;
    const rootKeyCalls = [...this.calls].filter(([, suspended]) => suspended.rootId === rootId);
    for (const [oldest] of rootKeyCalls.slice(0, 1 - MAX_SUSPENDED_PER_ROOT_KEY)) this.remove(oldest)?.cancel();
    const handle = randomUUID();
    const cancel = (): void => this.remove(handle)?.cancel();
    const expiryTimer = setTimeout(cancel, this.getTimeoutMs()).unref();
    const credentials = getCredentials(listener);
    const stopWatching = credentials && this.access.watch(credentials, server, tool, cancel);
    this.calls.set(handle, { keyId, rootId, call, expiryTimer, stopWatching });
    return {
      result: { resultType: 'input_required', inputRequests: call.inputRequests },
      resume: { suspended: { replica: this.replica, handle } },
    };
  }

  private remove(handle: string): ResumableCall | undefined {
    const suspended = this.calls.get(handle);
    this.calls.delete(handle);
    clearTimeout(suspended?.expiryTimer);
    suspended?.stopWatching?.();
    return suspended?.call;
  }
}
