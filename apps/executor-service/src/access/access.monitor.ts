import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ChangeFeedRegistry, CompactingMap } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type ChangeFeedName, type Credentials, type ErrorCode } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';
import type { Requester } from '@toolgate/policy';
import { Authenticator, type Caller } from '@toolgate/service-runtime';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';

/** Expiry publishes no change event, so calls are also checked at this interval. */
const SWEEP_INTERVAL_MS = 1_000;
/** These mean that access could not be checked, not that it was denied. */
const TRANSIENT_CODES = new Set<ErrorCode>(['unavailable', 'timeout', 'outcome_unknown', 'internal']);

export interface AccessCheck {
  /** Throws unless `requester` may still make the call. */
  authorize(this: void, requester: Requester): unknown;
  /** A stream has no result to lose, so it also ends when access cannot be checked or its access token expires. */
  isStream?: boolean;
  /** `AccessMonitor.revision` when the request arrived, if the handler has awaited anything since. */
  revision?: number;
}

interface MonitoredCall {
  credentials: Credentials;
  principal: Principal | undefined;
  check: AccessCheck;
  verifiedRevision: number;
  isSweeping: boolean;
  denial: ToolgateError | undefined;
  cancel(this: void): void;
}

function hasExpired(principal: Principal | undefined): boolean {
  return (principal?.expiresAt ?? Infinity) <= Date.now();
}

/** Cancels running calls that are no longer allowed. While nothing changes, a call costs one map entry. */
@Injectable()
export class AccessMonitor implements OnModuleDestroy {
  private readonly calls = new CompactingMap<number, MonitoredCall>();
  private readonly timer = setInterval(() => void this.sweep(), SWEEP_INTERVAL_MS).unref();
  private nextId = 0;
  private currentRevision = 0;
  private isSweeping = false;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly feeds: ChangeFeedRegistry,
    settings: Settings,
  ) {
    this.subscribeToFeed('keys');
    this.subscribeToFeed('catalog');
    settings.onChange(() => this.handleChange());
  }

  /** Increases with each change that can affect access. */
  get revision(): number {
    return this.currentRevision;
  }

  subscribeToFeed(name: ChangeFeedName): void {
    this.feeds.get(name).onChange(() => this.handleChange());
  }

  /** If `check` fails before `work` settles, cancels `caller` and throws the denial in place of the result or error. */
  async run<Result>(caller: Caller, check: AccessCheck, operation: () => Promise<Result>): Promise<Result> {
    const id = this.nextId++;
    const call = this.register(id, caller, caller.principal, check, () => caller.cancel());
    try {
      if (call.verifiedRevision !== this.currentRevision) await this.verify(call);
      let outcome: { result: Result } | { error: unknown };
      try {
        outcome = { result: await operation() };
      } catch (error) {
        outcome = { error };
      }
      if (!call.denial && (call.verifiedRevision !== this.currentRevision || hasExpired(call.principal)))
        await this.verify(call).catch((error: unknown) => (call.denial = toCancellationError(error)));
      if (call.denial) throw call.denial;
      if ('error' in outcome) throw outcome.error;
      return outcome.result;
    } finally {
      this.calls.delete(id);
    }
  }

  /** Monitors a call that outlives its request. Returns a function that stops monitoring it. */
  watch(credentials: Credentials, check: AccessCheck, cancel: () => void): () => void {
    const id = this.nextId++;
    this.register(id, credentials, undefined, check, cancel);
    return () => void this.calls.delete(id);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private register(
    id: number,
    credentials: Credentials,
    principal: Principal | undefined,
    check: AccessCheck,
    cancel: () => void,
  ): MonitoredCall {
    const verifiedRevision = check.revision ?? this.currentRevision;
    const call = { credentials, principal, check, verifiedRevision, isSweeping: false, denial: undefined, cancel };
    this.calls.set(id, call);
    return call;
  }

  private handleChange(): void {
    this.currentRevision++;
    void this.sweep();
  }

  private async sweep(): Promise<void> {
    if (this.isSweeping || this.calls.size === 0) return;
    this.isSweeping = true;
    // The caches handle the same change event, and must evict first.
    await yieldToEventLoop();
    const revision = this.currentRevision;
    await forEachYielding([...this.calls.values()], (call) => void this.cancelIfDenied(call));
    this.isSweeping = false;
    if (revision !== this.currentRevision) void this.sweep();
  }

  private async cancelIfDenied(call: MonitoredCall): Promise<void> {
    if (call.isSweeping || call.denial) return;
    call.isSweeping = true;
    try {
      await this.verify(call);
    } catch (error) {
      if (!call.check.isStream && TRANSIENT_CODES.has(ToolgateError.from(error).code)) return;
      call.denial = call.check.isStream ? ToolgateError.from(error) : toCancellationError(error);
      call.cancel();
    } finally {
      call.isSweeping = false;
    }
  }

  private async verify(call: MonitoredCall): Promise<void> {
    const { credentials, check } = call;
    const revision = this.currentRevision;
    // Access tokens expire every few minutes by design, so that alone does not discard a result.
    const outlivesToken = call.principal?.signedIn && !check.isStream && hasExpired(call.principal);
    const principal = outlivesToken ? call.principal! : await this.authenticator.authenticate(credentials);
    await check.authorize({ principal, client: credentials.client });
    call.principal = principal;
    call.verifiedRevision = revision;
  }
}

function toCancellationError(cause: unknown): ToolgateError {
  const { code, message, detail } = ToolgateError.from(cause);
  if (TRANSIENT_CODES.has(code)) {
    const reason = 'Access could not be checked after the call, so its result is withheld. It may have taken effect.';
    return new ToolgateError('outcome_unknown', reason, { cause });
  }
  const suffix = '(Access ended during the call, so it was cancelled. It may have taken effect.)';
  return new ToolgateError(code, `${message} ${suffix}`, detail);
}
