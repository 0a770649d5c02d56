import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { CallOperations, type McpNotification } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import type { ToolRequestContext } from '../../tools/tool-request-context.ts';
import { PerKeyCounter } from './per-key-counter.ts';

/** The minimum interval between two `resources/subscribe` requests for one subscription. */
const MIN_RENEW_INTERVAL_MS = 5_000;

/** Subscribes to upstream resources for a caller. Each subscription is a long-lived bus request to the executor. */
@Injectable()
export class ResourceSubscriptionService {
  private readonly counts = new PerKeyCounter();

  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  /**
   * Resolves when the upstream acknowledges the subscription, and rejects if it fails. Until `signal` aborts, a
   * subscription that ends is renewed, and the executor authorizes each renewal.
   */
  async subscribe(
    toolContext: ToolRequestContext,
    uri: string,
    signal: AbortSignal,
    onUpdate?: (params: JsonObject) => void,
  ): Promise<void> {
    const { caller, scope, headers } = toolContext;
    this.assertCapacity(this.counts.get(caller.principal.rootId));
    const release = this.counts.acquire(caller.principal.rootId);
    const acknowledgment = Promise.withResolvers<void>();
    let isAcknowledged = false;
    const onEvent = ({ method, params }: McpNotification): void => {
      if (method === 'notifications/resources/updated') return onUpdate?.(params);
      isAcknowledged = true;
      acknowledgment.resolve();
    };
    const maintainSubscription = async (): Promise<void> => {
      const request = { method: 'resources/subscribe', params: { uri }, scope, headers } as const;
      do {
        const renewAt = performance.now() + MIN_RENEW_INTERVAL_MS;
        await this.bus
          .request(CallOperations.relay, request, { caller, signal, onEvent })
          .then(() => acknowledgment.resolve(), acknowledgment.reject);
        const waitMs = Math.max(0, renewAt - performance.now());
        if (isAcknowledged) await delay(waitMs, undefined, { signal, ref: false }).catch(() => undefined);
      } while (isAcknowledged && !signal.aborted);
    };
    void maintainSubscription().finally(release);
    return acknowledgment.promise;
  }

  assertCapacity(count: number): void {
    const limit = this.settings.current.toolgate.mcp.subscriptions_per_key;
    if (count < limit) return;
    throw new ToolgateError(
      'rate_limited',
      `The key is subscribed to ${limit} resources (toolgate.mcp.subscriptions_per_key).`,
    );
  }
}
