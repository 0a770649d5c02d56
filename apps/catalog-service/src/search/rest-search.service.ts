import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { SearchOperations as Search } from '@toolgate/contracts/catalog';
import { AuthOperations } from '@toolgate/contracts/keys';
import { canReadAll, type Requester } from '@toolgate/policy';
import { suggestParameters } from '@toolgate/search';
import type { Caller } from '@toolgate/service-runtime';
import { isUrgent } from '../cache/catalog.cache.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import type { Tool } from '../model/tool.ts';
import { SearchLogService } from '../usage/search-log.service.ts';
import { ToolUsageService } from '../usage/tool-usage.service.ts';
import { ToolRankingService } from './tool-ranking.service.ts';

const MAX_RELATED_TOOLS = 3;

type FindRequest = RequestOf<typeof Search.find>;

/** A turn with no text, such as a tool call, is left out. */
function extractHistory({ context }: FindRequest): string[] {
  return (context?.history ?? [])
    .map((turn) => (typeof turn === 'string' ? turn : (turn.content ?? '')))
    .map((content) => (typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? []).join('\n')))
    .filter(Boolean);
}

function createToolFilter({ filter_by_category, max_cost, context }: FindRequest): (tool: Tool) => boolean {
  const categories = new Set([filter_by_category || []].flat().map((category) => category.toLowerCase()));
  const scopes = context?.scopes && new Set(context.scopes);
  return ({ info, attributes }) =>
    (categories.size === 0 || (info.categories ?? []).some((category) => categories.has(category.toLowerCase()))) &&
    (info.cost ?? 0) <= (max_cost ?? Infinity) &&
    (!scopes || attributes.requiredScopes.every((scope) => scopes.has(scope)));
}

/** Serves `POST /search` and `/v1/search/explain`. `ToolSearchService` serves `mcp_tool_search`. */
@Injectable()
export class RestSearchService {
  constructor(
    private readonly views: CatalogViewService,
    private readonly ranking: ToolRankingService,
    private readonly usage: ToolUsageService,
    private readonly log: SearchLogService,
    private readonly bus: Bus,
  ) {}

  async find(caller: Caller, request: FindRequest): Promise<ResponseOf<typeof Search.find>> {
    const startedAt = performance.now();
    const { query, top_k: limit, min_confidence, context } = request;
    const history = extractHistory(request);
    const predicate = createToolFilter(request);
    const view = await this.views.getView(caller, {}, isUrgent);
    const { hits, ranker } = await this.ranking.rank(caller, view, { query, limit, history, predicate });
    const confidentHits = hits.filter(({ confidence }) => confidence >= (min_confidence ?? 0));
    const savedCharacters = confidentHits.reduce((rest, { tool }) => rest - tool.characters, view.characters);
    this.log.add(caller, {
      query,
      hits: confidentHits.map(({ tool }) => tool.name),
      ranker,
      startedAt,
      savedCharacters,
    });
    return confidentHits.map(({ tool, confidence }) => ({
      tool_id: tool.name,
      name: tool.name,
      description: tool.definition.description ?? '',
      confidence,
      input_schema: tool.definition.inputSchema,
      output_schema: tool.definition.outputSchema ?? null,
      suggested_parameters: suggestParameters(query, tool.definition.inputSchema),
      related_tools: this.usage
        .listNextTools(caller, tool, view)
        .filter(createToolFilter({ query, top_k: limit, context }))
        .slice(0, MAX_RELATED_TOOLS)
        .map(({ name }) => name),
    }));
  }

  async explain(
    caller: Caller,
    { query, top_k: limit, key }: RequestOf<typeof Search.explain>,
  ): Promise<ResponseOf<typeof Search.explain>> {
    const searcher = key ? await this.resolveRequester(caller, key) : caller;
    // Per-caller lists are omitted for another key, since fetching them would use that key's upstream credentials.
    const view = await (key ? this.views.getSharedView(searcher) : this.views.getView(caller));
    const startedAt = performance.now();
    const { hits, ranker, hint } = await this.ranking.rank(searcher, view, { query, limit });
    return {
      ranker,
      took_ms: performance.now() - startedAt,
      reachable_tools: view.listTools().length,
      hint,
      hits: hits.map(({ tool: { id, name, definition }, confidence, score, contributions }) => ({
        tool_id: id,
        name,
        description: definition.description ?? '',
        input_schema: definition.inputSchema,
        suggested_parameters: suggestParameters(query, definition.inputSchema),
        confidence,
        score,
        parts: contributions,
      })),
    };
  }

  private async resolveRequester(caller: Caller, keyId: string): Promise<Requester> {
    if (keyId === caller.principal.id) return caller;
    if (!canReadAll(caller))
      throw new ToolgateError('admin_only', 'Only proxy admin can be used to search as another key.');
    const result = await this.bus.request(AuthOperations.principal, { keyId });
    if (result.valid) return { principal: result.principal, client: caller.client };
    throw new ToolgateError('invalid_request', `That key cannot search. ${result.error.message}`, { param: 'key' });
  }
}
