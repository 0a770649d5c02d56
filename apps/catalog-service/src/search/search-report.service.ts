import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { SearchOperations as Search } from '@toolgate/contracts/catalog';
import { canReadAll } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import type { CatalogView } from '../cache/catalog-view.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { getPageRange, getPageTotals } from '../paging.ts';
import { ToolRankingService } from './tool-ranking.service.ts';
import { SearchLogRepository, type Miss, type SearchCounts } from '../usage/search-log.repository.ts';
import { SearchLogService } from '../usage/search-log.service.ts';

const DEFAULT_PERIOD_MS = 86_400_000;

type Misses = ResponseOf<typeof Search.misses>['queries'];
type Stats = ResponseOf<typeof Search.stats>;

function parsePeriod(request: { since?: string; until?: string }): [since: Date, until: Date] {
  const until = new Date(request.until ?? Date.now() + 1);
  const since = new Date(request.since ?? until.getTime() - DEFAULT_PERIOD_MS);
  if (since < until) return [since, until];
  throw new ToolgateError('invalid_field', 'since: must be earlier than until', { param: 'since' });
}

function computeStats(rows: SearchCounts[]): Omit<Stats, 'series'> {
  const sum = (field: keyof SearchCounts): number => rows.reduce((total, row) => total + row[field], 0);
  const computeRatio = (part: keyof SearchCounts, whole: keyof SearchCounts): number | null =>
    sum(whole) > 0 ? sum(part) / sum(whole) : null;
  return {
    searches: sum('searches'),
    empty: sum('empty'),
    followed: sum('followed'),
    top1_rate: computeRatio('first', 'followed'),
    top3_rate: computeRatio('firstThree', 'followed'),
    mean_ms: computeRatio('totalMs', 'searches'),
    tokens_saved: sum('tokensSaved'),
  };
}

function normalizeQuery(query: string): string {
  return query.trim().toLowerCase();
}

/** Reads the search log. A key that is not an admin's reads only its own searches. */
@Injectable()
export class SearchReportService {
  constructor(
    private readonly searches: SearchLogRepository,
    private readonly log: SearchLogService,
    private readonly catalog: CatalogCache,
    private readonly views: CatalogViewService,
    private readonly ranking: ToolRankingService,
  ) {}

  async listSearches(caller: Caller, request: RequestOf<typeof Search.log>): Promise<ResponseOf<typeof Search.log>> {
    await this.log.flush();
    const keyId = canReadAll(caller) ? request.key_id : caller.principal.id;
    const { rows, total } = await this.searches.listPage({ ...request, keyId }, getPageRange(request));
    const searches = rows.map((row) => ({
      id: row.id,
      at: row.at.toISOString(),
      key_id: row.keyId,
      key_alias: row.keyAlias,
      query: row.query,
      hits: JSON.parse(row.hitsJson) as string[],
      took_ms: row.durationMs,
      called: row.called,
      called_rank: row.calledRank,
      outcome: row.outcome,
    }));
    return { searches, ...getPageTotals(total, request) };
  }

  async getStats(caller: Caller, request: RequestOf<typeof Search.stats>): Promise<Stats> {
    await this.log.flush();
    const [since, until] = parsePeriod(request);
    const rows = await this.searches.countByBucket(
      since,
      until,
      request.buckets,
      canReadAll(caller) ? null : caller.principal.id,
    );
    const byBucket = Map.groupBy(rows, ({ bucket }) => bucket);
    const step = (until.getTime() - since.getTime()) / request.buckets;
    const series = Array.from({ length: request.buckets }, (_, bucket) => ({
      at: new Date(since.getTime() + bucket * step).toISOString(),
      ...computeStats(byBucket.get(bucket) ?? []),
    }));
    return { ...computeStats(rows), series };
  }

  async listMisses(
    caller: Caller,
    request: RequestOf<typeof Search.misses>,
  ): Promise<ResponseOf<typeof Search.misses>> {
    await Promise.all([this.log.flush(), this.catalog.waitForSync()]);
    const examples = this.catalog.servers
      .flatMap(({ id }) => this.catalog.getToolList(id).tools)
      .flatMap(({ info }) => info.examples ?? []);
    const exampleQueries = new Set(examples.map(({ query }) => normalizeQuery(query)));
    const rows = await this.searches.listMisses(...parsePeriod(request), request.size + exampleQueries.size);
    const view = request.propose ? await this.views.getSharedView(caller) : undefined;
    const queries: Misses = [];
    for (const miss of rows.filter(({ query }) => !exampleQueries.has(normalizeQuery(query))).slice(0, request.size)) {
      const proposal = view && (await this.proposeTool(caller, miss, view));
      queries.push({ query: miss.query, count: miss.count, last_at: miss.lastAt.toISOString(), proposal });
    }
    return { queries };
  }

  private async proposeTool(
    caller: Caller,
    { query, called }: Miss,
    view: CatalogView,
  ): Promise<Misses[number]['proposal']> {
    if (called && view.findToolByName(called)) return { tool: called, why: 'called_next' };
    const [nearest] = (await this.ranking.rank(caller, view, { query, limit: 1, keepWeak: true })).hits;
    return nearest && { tool: nearest.tool.name, why: 'nearest' };
  }
}
