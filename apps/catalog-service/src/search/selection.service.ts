import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import { createToolMatcher, type SelectionOperations } from '@toolgate/contracts/chat';
import type { Caller } from '@toolgate/service-runtime';
import { isUrgent } from '../cache/catalog.cache.ts';
import type { CatalogView } from '../cache/catalog-view.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import type { Tool } from '../model/tool.ts';
import { ToolRankingService } from './tool-ranking.service.ts';

type Select = typeof SelectionOperations.select;

/** Keeps the start and end of a message longer than `maxLength`, where the request is usually stated. */
function truncateMiddle(text: string, maxLength: number): string {
  const half = Math.floor((maxLength - 1) / 2);
  return text.length > maxLength ? `${text.slice(0, half)}\n${text.slice(text.length - half)}` : text;
}

/** Chooses the tools that a model is offered for a conversation. */
@Injectable()
export class SelectionService {
  private readonly allTools = new WeakMap<CatalogView, Tool[]>();

  constructor(
    private readonly views: CatalogViewService,
    private readonly ranking: ToolRankingService,
    private readonly settings: Settings,
  ) {}

  async select(caller: Caller, request: RequestOf<Select>): Promise<ResponseOf<Select>> {
    const view = await this.views.getView(caller, request, isUrgent);
    const all = this.allTools.get(view) ?? view.listTools();
    this.allTools.set(view, all);
    const matches = createToolMatcher(request.filter);
    const predicate = (tool: Tool): boolean => matches(tool, tool.attributes.readOnly);
    const candidates = Object.keys(request.filter).length > 0 ? all.filter(predicate) : all;
    const chosen = await this.selectTools(caller, view, candidates, predicate, request);
    return {
      total: candidates.length,
      tools: chosen.map(({ listedName, name, attributes, definition }) => ({
        listedName,
        name,
        readOnly: attributes.readOnly,
        definition,
      })),
    };
  }

  private async selectTools(
    caller: Caller,
    view: CatalogView,
    candidates: Tool[],
    predicate: (tool: Tool) => boolean,
    { turns, top_k: limit, keep }: RequestOf<Select>,
  ): Promise<Tool[]> {
    const { toolgate, litellm_settings } = this.settings.current;
    const { chat, limits } = toolgate;
    const allFit = candidates.length <= chat.max_tools;
    if (limit === undefined) {
      if (allFit) return candidates;
      const message = `The key has ${candidates.length} tools here, and toolgate.chat.max_tools is ${chat.max_tools}. Name a server or allowed_tools, or enable mcp_semantic_tool_filter.`;
      throw new ToolgateError('invalid_request', message, { param: 'tools' });
    }
    if (candidates.length <= limit) return candidates;

    const query = truncateMiddle(turns.at(-1) ?? '', limits.query_characters);
    const history = turns.slice(0, -1);
    const minSimilarity = litellm_settings.mcp_semantic_tool_filter.similarity_threshold;
    const rankRequest = { query, history, predicate, minSimilarity, limit: Math.min(limit, chat.max_tools) };
    const { hits } = await this.ranking.rank(caller, view, rankRequest);
    if (hits.length === 0 && allFit) return candidates;
    const requestedNames = new Set(keep);
    const kept = requestedNames.size > 0 ? candidates.filter((tool) => requestedNames.has(tool.listedName)) : [];
    return [...new Set([...hits.map(({ tool }) => tool), ...kept.slice(0, chat.max_tools)])];
  }
}
