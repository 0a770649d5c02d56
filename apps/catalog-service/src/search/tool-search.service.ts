import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import type { ToolOperations } from '@toolgate/contracts/catalog';
import type { Ranker } from '@toolgate/search';
import type { Caller } from '@toolgate/service-runtime';
import { LRUCache } from 'lru-cache';
import { isUrgent } from '../cache/catalog.cache.ts';
import type { CatalogView } from '../cache/catalog-view.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { LearningScopeService } from '../usage/learning-scope.service.ts';
import { SearchLogService } from '../usage/search-log.service.ts';
import { ToolRankingService } from './tool-ranking.service.ts';
import { buildSearchResponse, type SelectedTool } from './search-response.ts';
import { ToolIndexService } from '../indexing/tool-index.service.ts';

const RESULT_CACHE_SIZE = 2_000;
const MAX_CACHED_QUERY_LENGTH = 500;
/** Latency and success rate affect ranking without changing the index version, so cached results must expire. */
const RESULT_TTL_MS = 10_000;

type Search = typeof ToolOperations.search;

interface CachedResult {
  response: ResponseOf<Search>;
  ranked: string[];
  ranker: Ranker;
  characters: number;
  indexVersion: number;
  expiresAt: number;
}

/** Handles `mcp_tool_search`. */
@Injectable()
export class ToolSearchService {
  /** Keyed by learning scope, `top_k`, query and view id, which identifies the grants and the catalog version. */
  private readonly results = new LRUCache<string, CachedResult>({ max: RESULT_CACHE_SIZE });

  constructor(
    private readonly views: CatalogViewService,
    private readonly ranking: ToolRankingService,
    private readonly index: ToolIndexService,
    private readonly log: SearchLogService,
    private readonly scopes: LearningScopeService,
    private readonly settings: Settings,
  ) {
    settings.onChange(() => this.results.clear());
  }

  async search(caller: Caller, request: RequestOf<Search>): Promise<ResponseOf<Search>> {
    const startedAt = performance.now();
    const { query, top_k } = request;
    const view = await this.views.getView(caller, request, isUrgent);
    const key = `${view.id} ${top_k} ${this.scopes.getCallerScope(caller)}\n${query}`;
    let result = this.results.get(key);
    if (!result || !this.isCurrent(result, startedAt)) {
      result = await this.computeResult(caller, view, query, top_k);
      if (query.length <= MAX_CACHED_QUERY_LENGTH) this.results.set(key, result);
    }
    const { ranked, ranker, characters } = result;
    this.log.add(caller, { query, hits: ranked, ranker, startedAt, savedCharacters: view.characters - characters });
    return result.response;
  }

  private isCurrent({ indexVersion, ranker, expiresAt }: CachedResult, now: number): boolean {
    return (
      indexVersion === this.index.version &&
      now < expiresAt &&
      ranker === this.ranking.activeRanker &&
      this.settings.current.toolgate.search.exploration === 0
    );
  }

  private async computeResult(caller: Caller, view: CatalogView, query: string, topK: number): Promise<CachedResult> {
    const { toolgate, litellm_settings } = this.settings.current;
    const { core_tools, top_k: maxTopK = topK } = litellm_settings.mcp_tool_search;
    const indexVersion = this.index.version;
    const core = new Set(core_tools.flatMap((name) => view.findToolByName(name) ?? []));
    const limit = Math.min(topK, maxTopK);
    const { hits, ranker, hint } = await this.ranking.rank(caller, view, { query, limit: limit + core.size });
    const selectedTools: SelectedTool[] = [...core].map((tool) => ({ tool, alwaysIncludeSchema: true }));
    for (const { tool, exact, score } of hits) {
      if (core.has(tool) || selectedTools.length === core.size + limit) continue;
      const alwaysIncludeSchema = exact || selectedTools.length === core.size;
      selectedTools.push({ tool, alwaysIncludeSchema, score: ranker === 'hybrid' ? score : undefined });
    }
    const reply = buildSearchResponse(selectedTools, toolgate.search.reply_tokens);
    return {
      response: { hits: reply.hits, hint },
      ranked: hits.map(({ tool }) => tool.name),
      ranker,
      characters: reply.characters,
      indexVersion,
      expiresAt: performance.now() + RESULT_TTL_MS,
    };
  }
}
