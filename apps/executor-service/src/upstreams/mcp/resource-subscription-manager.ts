import { once } from 'node:events';
import type { JsonObject } from '@toolgate/json';
import type { RequestListener } from '../upstream.ts';
import { PASS_THROUGH_SCHEMA, type RelayClient } from './relay-client.ts';

interface Subscription {
  listeners: Set<RequestListener>;
  /** Resolves with the unsubscribe function once the upstream accepts the subscription. */
  opened: Promise<() => Promise<unknown>>;
  ended: PromiseWithResolvers<void>;
}

/** The resource subscriptions of one connection. All listeners of a URI share one upstream subscription. */
export class ResourceSubscriptionManager {
  private readonly client: RelayClient;
  private readonly byUri = new Map<string, Subscription>();

  constructor(client: RelayClient) {
    this.client = client;
  }

  /** Resolves when the listener cancels or the subscription ends. */
  async subscribe(uri: string, listener: RequestListener, timeoutMs: number): Promise<void> {
    const subscription = this.byUri.get(uri) ?? this.createSubscription(uri, timeoutMs);
    subscription.listeners.add(listener);
    try {
      await subscription.opened;
      listener.emit({ method: 'notifications/subscriptions/acknowledged', params: {} });
      if (!listener.signal.aborted) await Promise.race([once(listener.signal, 'abort'), subscription.ended.promise]);
    } finally {
      subscription.listeners.delete(listener);
      if (subscription.listeners.size === 0) {
        this.byUri.delete(uri);
        // Unsubscribing fails on a closed connection, where it is unnecessary.
        await subscription.opened.then((unsubscribe) => unsubscribe()).catch(() => undefined);
      }
    }
  }

  /** `params.uri` may be a sub-resource of the subscribed URI. */
  notifyUpdated(params: JsonObject): void {
    const updatedUri = String(params.uri);
    for (const [uri, { listeners }] of this.byUri) {
      if (updatedUri !== uri && !updatedUri.startsWith(uri.endsWith('/') ? uri : `${uri}/`)) continue;
      for (const listener of listeners)
        listener.emit({ method: 'notifications/resources/updated', params: { ...params, _meta: undefined } });
    }
  }

  endAll(): void {
    for (const { ended } of this.byUri.values()) ended.resolve();
  }

  private createSubscription(uri: string, timeoutMs: number): Subscription {
    const ended = Promise.withResolvers<void>();
    const subscription = {
      listeners: new Set<RequestListener>(),
      opened: this.open(uri, timeoutMs, ended.resolve),
      ended,
    };
    this.byUri.set(uri, subscription);
    return subscription;
  }

  private async open(uri: string, timeoutMs: number, onEnd: () => void): Promise<() => Promise<unknown>> {
    if (this.client.getProtocolEra() === 'legacy') {
      await this.client.request({ method: 'resources/subscribe', params: { uri } }, PASS_THROUGH_SCHEMA, {
        timeout: timeoutMs,
      });
      return () =>
        this.client.request({ method: 'resources/unsubscribe', params: { uri } }, PASS_THROUGH_SCHEMA, {
          timeout: timeoutMs,
        });
    }
    const stream = await this.client.listen({ resourceSubscriptions: [uri] }, { timeout: timeoutMs });
    void stream.closed.then(onEnd);
    return () => stream.close();
  }
}
