import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { BatchQueue } from '@toolgate/service-runtime';
import { Bus } from '@toolgate/messaging';
import { Deployment } from '@toolgate/config';
import type { RequestOf } from '@toolgate/contracts';
import type { UsageOperations } from '@toolgate/contracts/catalog';
import type { Transaction } from '@toolgate/database';
import { splitIntoChunks } from '@toolgate/service-runtime/event-loop';
import { countSearchConversion, Logger } from '@toolgate/telemetry';
import { LRUCache } from 'lru-cache';
import { CatalogCache } from '../cache/catalog.cache.ts';
import type { Tool } from '../model/tool.ts';
import { LINK_WINDOW_MS, linkCalls, MAX_CANDIDATE_SEARCHES, type Call } from './link-calls.ts';
import { FEEDBACK_RECORDED, createEmptyTotals, USAGE_OBSERVED, type Totals } from './topics.ts';
import { SearchLogRepository, type LinkableSearch } from './search-log.repository.ts';
import { SearchLogService } from './search-log.service.ts';
import { getToolReference } from './tool-usage.service.ts';
import { ToolUsageRepository, type KeyTransition } from './tool-usage.repository.ts';

/** Allows another replica to store the search that preceded a call. */
const REPLICA_WRITE_DELAY_MS = 500;
const MAX_SEARCHES_PER_KEY = 500;
const KEY_CACHE_SIZE = 100_000;
const ITEMS_PER_MESSAGE = 200;
/** Per root key and tool, so that a busy key cannot dominate the tool's statistics. */
const MAX_SAMPLES_PER_HOUR = 10;
const HOUR_MS = 3_600_000;

interface ObservedCall extends Call {
  keyId: string;
  rootId: string;
  scope: string;
  durationMs: number;
  /** Unset for a tool of a server that lists per credential. */
  stored: Tool | undefined;
  isSampled: boolean;
}

type LastCall = { toolId: string; at: number };

/** Calls with invalid arguments are the caller's error, and are not counted. */
function aggregateTotals(observedCalls: ObservedCall[]): Totals[] {
  const totals = new Map<string, Totals>();
  for (const { scope, stored, outcome, durationMs, isSampled } of observedCalls) {
    if (!stored || outcome === 'invalid') continue;
    const key = `${stored.id} ${scope}`;
    const sum = totals.get(key) ?? createEmptyTotals(scope, stored.id);
    totals.set(key, sum);
    sum.calls++;
    if (isSampled) sum.sampled++;
    if (outcome === 'failed') continue;
    sum.answered++;
    sum.totalMs += durationMs;
    if (outcome !== 'ok') continue;
    sum.succeeded++;
    if (!isSampled) continue;
    sum.sampledOk++;
    sum.sampledMs += durationMs;
  }
  return [...totals.values()];
}

/** Aggregates the executor's call records into tool metrics, tool transitions and ranking feedback. */
@Injectable()
export class CallObserver implements OnApplicationShutdown {
  private readonly queue: BatchQueue<ObservedCall>;
  private readonly lastCalls = new LRUCache<string, LastCall>({ max: KEY_CACHE_SIZE });
  private readonly samplesTaken = new LRUCache<string, number>({ max: KEY_CACHE_SIZE });

  constructor(
    private readonly usage: ToolUsageRepository,
    private readonly searches: SearchLogRepository,
    private readonly log: SearchLogService,
    private readonly catalog: CatalogCache,
    private readonly bus: Bus,
    private readonly deployment: Deployment,
    logger: Logger,
  ) {
    const write = (observedCalls: ObservedCall[]): Promise<void> => this.store(observedCalls);
    this.queue = new BatchQueue({ name: 'tool usage', write, logger, maxBatch: 10_000, intervalMs: 500 });
  }

  observe(calls: RequestOf<typeof UsageOperations.record>['calls']): void {
    for (const { at, keyId, rootId, scope, serverId, tool, outcome, code, durationMs } of calls) {
      if (serverId === null || outcome === 'denied' || outcome === 'cancelled' || code === 'input_required') continue;
      const stored = this.catalog.getToolList(serverId).byName.get(tool);
      if (!stored && !this.catalog.getServer(serverId)?.perCaller) continue;
      const isSampled =
        outcome !== 'invalid' && this.takeSample(`${Math.floor(at / HOUR_MS)} ${rootId} ${scope} ${tool}`);
      this.queue.push({ at, keyId, rootId, scope, tool, outcome, durationMs, stored, isSampled });
    }
  }

  onApplicationShutdown(): Promise<void> {
    return this.queue.close();
  }

  private takeSample(quota: string): boolean {
    const taken = this.samplesTaken.get(quota) ?? 0;
    if (taken >= MAX_SAMPLES_PER_HOUR) return false;
    this.samplesTaken.set(quota, taken + 1);
    return true;
  }

  private async store(observedCalls: ObservedCall[]): Promise<void> {
    await Promise.all([this.log.flush(), this.deployment.clustered && sleep(REPLICA_WRITE_DELAY_MS)]);
    const byKey = Map.groupBy(
      observedCalls.sort((a, b) => a.at - b.at),
      ({ keyId }) => keyId,
    );
    const totals = aggregateTotals(observedCalls);
    const { seen, lastCalls } = this.extractTransitions(observedCalls);
    const { transitions, linked, isFirstLink } = await this.usage.runExclusive(async (tx) => {
      await this.usage.addTotals(tx, totals);
      return {
        transitions: seen.length > 0 ? await this.usage.addTransitions(tx, seen) : [],
        ...(await this.link(tx, byKey)),
      };
    });

    for (const [keyId, lastCall] of lastCalls) this.lastCalls.set(keyId, lastCall);
    for (const search of linked) if (isFirstLink(search)) countSearchConversion(search.calledRank ?? undefined);
    for (const chunk of splitIntoChunks(totals, ITEMS_PER_MESSAGE))
      this.bus.publish(USAGE_OBSERVED, { totals: chunk, transitions: [] });
    for (const chunk of splitIntoChunks(transitions, ITEMS_PER_MESSAGE))
      this.bus.publish(USAGE_OBSERVED, { totals: [], transitions: chunk });
    const samples = linked.flatMap(({ scope, rootId, query, called, outcome }) =>
      called && outcome === 'ok' ? { scope, keyId: rootId, query, id: called } : [],
    );
    for (const chunk of splitIntoChunks(samples, ITEMS_PER_MESSAGE)) this.bus.publish(FEEDBACK_RECORDED, chunk);
  }

  private async link(
    tx: Transaction,
    byKey: Map<string, ObservedCall[]>,
  ): Promise<{ linked: LinkableSearch[]; isFirstLink: (search: LinkableSearch) => boolean }> {
    const periods = [...byKey].map(([keyId, calls]) => ({
      keyId,
      since: calls[0]!.at - LINK_WINDOW_MS,
      until: calls.at(-1)!.at,
      count: Math.min(calls.length * MAX_CANDIDATE_SEARCHES, MAX_SEARCHES_PER_KEY),
    }));
    const recent = await this.searches.listRecent(tx, periods);
    const unlinked = new Set(recent.filter(({ called }) => called === null));
    const linked = [...Map.groupBy(recent, ({ keyId }) => keyId)].flatMap(([keyId, searches]) => [
      ...linkCalls(searches, byKey.get(keyId) ?? []),
    ]);
    if (linked.length > 0) await this.searches.link(tx, linked);
    return { linked, isFirstLink: (search) => unlinked.has(search) };
  }

  /** Has no side effects, since a failed batch is retried. */
  private extractTransitions(observedCalls: ObservedCall[]): {
    seen: KeyTransition[];
    lastCalls: Map<string, LastCall>;
  } {
    const lastCalls = new Map<string, LastCall>();
    const seen = new Map<string, KeyTransition>();
    for (const { keyId, rootId, scope, at, stored, outcome } of observedCalls) {
      if (!stored || outcome !== 'ok') continue;
      const last = lastCalls.get(keyId) ?? this.lastCalls.get(keyId);
      lastCalls.set(keyId, { toolId: stored.id, at });
      if (!last || last.toolId === stored.id || at - last.at > LINK_WINDOW_MS) continue;
      const key = `${last.toolId} ${stored.id} ${rootId} ${scope}`;
      seen.set(key, {
        scope,
        toolId: last.toolId,
        next: getToolReference(stored),
        keyId: rootId,
        count: (seen.get(key)?.count ?? 0) + 1,
      });
    }
    return { seen: [...seen.values()], lastCalls };
  }
}
