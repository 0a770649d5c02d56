import { hash } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { sessionShape, type UpstreamReply, type UpstreamRequest } from '@toolgate/contracts/executor';
import { ServerAccessService } from '../access/server-access.service.ts';
import { FairSemaphore, PermitRejectedError } from '../fairness/fair-semaphore.ts';
import { toCallerError, UpstreamFailure } from '../http-client/upstream-failure.ts';
import { ServerCache } from '../routing/server.cache.ts';
import { UpstreamLimitsService } from './upstream-limits.service.ts';
import { getCredentials, type RequestListener, type Upstream, type UpstreamFactory } from './upstream.ts';

const SWEEP_INTERVAL_MS = 500;
const SESSION_FIELDS = Object.keys(sessionShape) as (keyof typeof sessionShape)[];

interface UpstreamEntry {
  serverId: string;
  upstream: Upstream;
  /**
   * The number of requests in flight. It keeps an entry open whose definition is not yet cached or is only being
   * tested.
   */
  activeCount: number;
  usedSinceSweep: boolean;
  semaphore: FairSemaphore;
}

/**
 * The upstreams open on this replica. Each has its own concurrency limit and queue, so a slow one does not affect the
 * others.
 */
@Injectable()
export class LocalUpstreamManager implements OnModuleDestroy {
  private readonly factories: UpstreamFactory[] = [];
  private readonly entries = new Map<string, UpstreamEntry>();
  private readonly draining = new Set<Upstream>();
  private readonly versions = new WeakMap<ServerDefinition, string>();
  private readonly sweeper = setInterval(() => void this.closeOutdated(), SWEEP_INTERVAL_MS).unref();

  constructor(
    private readonly servers: ServerCache,
    private readonly limits: UpstreamLimitsService,
    private readonly access: ServerAccessService,
  ) {}

  registerFactory(factory: UpstreamFactory): void {
    this.factories.push(factory);
  }

  async send(server: ServerDefinition, request: UpstreamRequest, listener: RequestListener): Promise<UpstreamReply> {
    const entry = this.getOrCreateEntry(server);
    // A subscription runs indefinitely, so it takes no permit and does not keep an outdated upstream open.
    const isCounted = request.method !== 'resources/subscribe';
    if (isCounted) entry.activeCount++;
    try {
      return await (request.listing || request.abandon || !isCounted
        ? entry.upstream.send(server, request, listener)
        : this.sendWithPermit(entry, server, request, listener));
    } catch (error) {
      if (!(error instanceof PermitRejectedError)) throw toServerError(error, server);
      if (error.reason === 'cancelled') throw toServerError(new UpstreamFailure('cancelled', 'cancelled'), server);
      if (error.reason === 'timeout')
        throw createBusyError(server, `had no free slot for ${this.limits.getLimits(server).timeout} s`);
      throw createBusyError(server, 'as many calls running and waiting as its limits allow');
    } finally {
      if (isCounted) entry.activeCount--;
      entry.usedSinceSweep = true;
    }
  }

  findStateOwner(server: ServerDefinition, request: UpstreamRequest): Promise<string | undefined> {
    return this.getOrCreateEntry(server)
      .upstream.findStateOwner(server, request)
      .catch((error: unknown) => Promise.reject(toServerError(error, server)));
  }

  hasState(server: ServerDefinition, owner: string): boolean {
    return this.entries.get(this.getVersion(server))?.upstream.stateOwners.has(owner) ?? false;
  }

  listStateOwners(): { serverId: string; owner: string }[] {
    return [...this.entries.values()].flatMap(({ serverId, upstream }) =>
      [...upstream.stateOwners.keys()].map((owner) => ({ serverId, owner })),
    );
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.sweeper);
    const upstreams = [...this.draining, ...this.entries.values().map(({ upstream }) => upstream)];
    await Promise.all(upstreams.map((upstream) => upstream.close({ drain: false })));
  }

  private sendWithPermit(
    entry: UpstreamEntry,
    server: ServerDefinition,
    request: UpstreamRequest,
    listener: RequestListener,
  ): Promise<UpstreamReply> {
    const limits = this.limits.getLimits(server);
    entry.semaphore.setLimits(limits.max_concurrent_requests, limits.max_queued_requests);
    const options = { signal: listener.signal, timeoutMs: limits.timeout * 1_000 };
    return entry.semaphore.run(request.rootId, options, async (wasQueued) => {
      const credentials = wasQueued && getCredentials(listener);
      if (credentials) await this.access.authorizeDequeued(credentials, server, request.tool);
      return entry.upstream.send(server, request, listener);
    });
  }

  private getOrCreateEntry(server: ServerDefinition): UpstreamEntry {
    const version = this.getVersion(server);
    let entry = this.entries.get(version);
    if (!entry) {
      const upstream = this.factories
        .values()
        .map((factory) => factory(server))
        .find(Boolean);
      if (!upstream) throw new Error(`No upstream factory supports server '${server.name}'`);
      const semaphore = new FairSemaphore({ maxRunning: 0, maxQueued: 0 });
      entry = { serverId: server.id, upstream, semaphore, activeCount: 0, usedSinceSweep: true };
      this.entries.set(version, entry);
    }
    return entry;
  }

  private getVersion(server: ServerDefinition): string {
    return this.versions.getOrInsertComputed(server, hashSessionFields);
  }

  /** Closes the upstreams of servers that were edited, disabled or removed. */
  private async closeOutdated(): Promise<void> {
    // Nothing is closed while the catalog is unavailable.
    const table = this.entries.size > 0 ? await this.servers.getIndex().catch(() => undefined) : undefined;
    if (!table) return;
    for (const [version, entry] of this.entries) {
      const server = table.byId.get(entry.serverId);
      const isCurrent = server !== undefined && !server.disabled && this.getVersion(server) === version;
      const isNeeded = isCurrent || entry.usedSinceSweep || entry.activeCount > 0;
      entry.usedSinceSweep = false;
      if (isNeeded) continue;
      this.entries.delete(version);
      this.draining.add(entry.upstream);
      void entry.upstream.close({ drain: true }).finally(() => this.draining.delete(entry.upstream));
    }
  }
}

function hashSessionFields(server: ServerDefinition): string {
  return hash('sha256', JSON.stringify([server.id, ...SESSION_FIELDS.map((field) => server[field])]));
}

function createBusyError(server: ServerDefinition, reason: string): ToolgateError {
  return new ToolgateError(
    'rate_limited',
    `Server '${server.name}' has ${reason}, so nothing ran. Try again shortly.`,
    {
      retryAfterSeconds: 1,
    },
  );
}

function toServerError(error: unknown, server: ServerDefinition): ToolgateError {
  return toCallerError(error, `Server '${server.name}'`);
}
