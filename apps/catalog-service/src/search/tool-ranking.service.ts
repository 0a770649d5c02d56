import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { Requester } from '@toolgate/policy';
import type { Ranker, SearchHit, Signals } from '@toolgate/search';
import { CatalogCache } from '../cache/catalog.cache.ts';
import type { CatalogView } from '../cache/catalog-view.ts';
import type { Tool } from '../model/tool.ts';
import { LearningScopeService } from '../usage/learning-scope.service.ts';
import { FeedbackService } from '../usage/feedback.service.ts';
import { ToolUsageService } from '../usage/tool-usage.service.ts';
import { ToolIndexService, type IndexedTool } from '../indexing/tool-index.service.ts';
import { ToolVectorService } from '../indexing/tool-vector.service.ts';
import { ViewFilterCache } from './view-filter.cache.ts';

/** With fewer sampled calls, success rate and latency are not used for ranking. */
const MIN_SAMPLED_CALLS = 5;

export interface RankRequest {
  query: string;
  limit: number;
  history?: string[];
  /** An additional filter on the view's tools. */
  predicate?: (tool: Tool) => boolean;
  /** Returns the nearest tools even if none reaches the relevance threshold. */
  keepWeak?: boolean;
  /** Replaces `mcp_tool_search.similarity_threshold`. */
  minSimilarity?: number;
}

export interface RankResult {
  hits: (SearchHit<IndexedTool> & { tool: Tool })[];
  ranker: Ranker;
  hint?: string;
}

/** Runs every query against the index, restricted to a `CatalogView`. */
@Injectable()
export class ToolRankingService {
  private readonly filters: ViewFilterCache;

  constructor(
    private readonly index: ToolIndexService,
    private readonly vectors: ToolVectorService,
    private readonly catalog: CatalogCache,
    private readonly usage: ToolUsageService,
    private readonly feedback: FeedbackService,
    private readonly scopes: LearningScopeService,
    private readonly settings: Settings,
  ) {
    this.filters = new ViewFilterCache(index);
  }

  /** The configured ranker, except that `hybrid` falls back to `keyword` until the model is ready. */
  get activeRanker(): Ranker {
    const { ranker } = this.settings.current.toolgate.search;
    return ranker === 'hybrid' && this.vectors.embedder?.status.state !== 'ready' ? 'keyword' : ranker;
  }

  async rank(
    caller: Requester,
    view: CatalogView,
    { query, limit, history, predicate, keepWeak, minSimilarity }: RankRequest,
  ): Promise<RankResult> {
    const { toolgate, litellm_settings } = this.settings.current;
    const maxLength = toolgate.limits.query_characters;
    if (query.length > maxLength) {
      const message = `The query has ${query.length} characters, and toolgate.limits.query_characters is ${maxLength}. Shorten it.`;
      throw new ToolgateError('too_large', message, { param: 'query' });
    }
    if (!this.feedback.isSynced) await this.feedback.waitForSync();
    const scope = this.scopes.getCallerScope(caller);
    const { hits, ranker, hint } = await this.index.searchIndex.search({
      query,
      limit,
      history,
      includeWeakMatches: keepWeak,
      scope,
      ranker: toolgate.search.ranker,
      filter: this.filters.getFilter(view, predicate),
      embedder: this.vectors.embedder?.forRootKey(caller.principal.rootId),
      signals: ({ group, toolId }) => this.getSignals(scope, view.findTool(group, toolId)),
      explore: toolgate.search.exploration,
      minSimilarity: minSimilarity ?? litellm_settings.mcp_tool_search.similarity_threshold,
    });
    const found = hits.flatMap((hit) => {
      const tool = view.findTool(hit.item.group, hit.item.toolId);
      return tool ? Object.assign(hit, { tool }) : [];
    });
    return { hits: found, ranker, hint };
  }

  findSimilarNames(view: CatalogView, name: string, limit: number): string[] {
    const items = this.index.searchIndex.findSimilarNames(name, limit, this.filters.getFilter(view));
    return items.flatMap(({ group, toolId }) => view.findTool(group, toolId)?.name ?? []);
  }

  private getSignals(scope: string, tool: Tool | undefined): Signals {
    if (!tool) return {};
    const { server, info, addedAt, definition } = tool;
    const totals = this.feedback.isEnabled ? this.usage.getTotals(scope, tool.id) : undefined;
    const measured = totals && totals.sampled >= MIN_SAMPLED_CALLS ? totals : undefined;
    const isDown = this.catalog.getState(server.id)?.status === 'unhealthy';
    return {
      available: !isDown,
      successRate: measured && measured.sampledOk / measured.sampled,
      latencyMs: measured?.sampledOk ? measured.sampledMs / measured.sampledOk : undefined,
      cost: info.cost,
      boost: info.boost,
      ageMs: addedAt === null ? undefined : Date.now() - addedAt,
      inputSchema: definition.inputSchema,
    };
  }
}
