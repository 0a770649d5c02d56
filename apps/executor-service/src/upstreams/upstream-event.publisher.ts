import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { RoutingOperations } from '@toolgate/contracts/catalog';
import { UPSTREAM_LIST_CHANGES } from '@toolgate/contracts/executor';
import { createSessionTopic } from '@toolgate/contracts/gateway';
import type { JsonObject } from '@toolgate/json';
import { Logger } from '@toolgate/telemetry';

const DEBOUNCE_MS = 100;

export const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** Publishes upstream notifications that belong to no request. */
@Injectable()
export class UpstreamEventPublisher {
  private readonly pending = new Set<string>();

  constructor(
    private readonly bus: Bus,
    private readonly logger: Logger,
  ) {}

  publishElicitationComplete(clientSession: string, params: JsonObject): void {
    this.bus.publish(createSessionTopic(clientSession), { method: 'notifications/elicitation/complete', params });
  }

  /** Debounced, because every session of a server may report the same change. */
  publishListChange(serverId: string, kind: ListKind): void {
    const name = `${kind}:${serverId}`;
    if (this.pending.has(name)) return;
    this.pending.add(name);
    setTimeout(() => {
      this.pending.delete(name);
      if (kind !== 'tools') return this.bus.publish(UPSTREAM_LIST_CHANGES, { serverId, kind });
      // The catalog also polls, so a lost notification only delays the update.
      this.bus
        .request(RoutingOperations.toolsChanged, { serverId })
        .catch((err: unknown) =>
          this.logger.debug({ err, serverId }, 'Could not notify the catalog of a tool list change'),
        );
    }, DEBOUNCE_MS).unref();
  }
}
