import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { SelectionOperations, createToolMatcher, type SelectedTool } from '@toolgate/contracts/chat';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { ToolsService } from '../tools/tools.service.ts';
import { getToolName, filterObjects, type ApiAdapter } from './api-adapter.ts';
import type { McpToolEntry } from './mcp-tool-entries.ts';
import { createToolSet, type ToolSet } from './tool-set.ts';

const MAX_RECENT_TURNS = 4;
const MAX_NAMES_HEADER_LENGTH = 150;

interface SelectionQuery {
  turns: string[];
  keep: string[];
}

interface Selection {
  total: number;
  tools: SelectedTool[];
}

function extractText({ content }: JsonObject): string {
  if (typeof content === 'string') return content;
  return filterObjects(content)
    .flatMap(({ text }) => (typeof text === 'string' ? text : []))
    .join('\n');
}

/**
 * A follow-up such as "now for Paris" matches no tool, so `keep` lists the tools that the conversation has already
 * called.
 */
function createSelectionQuery(body: JsonObject, adapter: ApiAdapter, maxKeptTools: number): SelectionQuery {
  const history = adapter.getHistory(body);
  const turns = history.filter(({ role }) => role === 'user').map(extractText);
  const chosen = isJsonObject(body.tool_choice) ? [getToolName(body.tool_choice)] : [];
  const named = [...history.flatMap((item) => adapter.listCalledNames(item)), ...chosen];
  const latestFirst = new Set(named.filter((name) => typeof name === 'string').toReversed());
  return { turns: turns.filter(Boolean).slice(-MAX_RECENT_TURNS), keep: [...latestFirst].slice(0, maxKeptTools) };
}

function createFilterHeaders(selections: Selection[], toolSet: ToolSet): Record<string, string> {
  const total = selections.reduce((sum, selection) => sum + selection.total, 0);
  const names = `${[...toolSet.keys()].join(',')},`;
  return {
    'x-litellm-semantic-filter': `${total}->${toolSet.size}`,
    'x-litellm-semantic-filter-tools': names.slice(0, Math.max(0, names.lastIndexOf(',', MAX_NAMES_HEADER_LENGTH))),
  };
}

/** Resolves the `mcp` entries of a request to tools. */
@Injectable()
export class ToolSelectionService {
  constructor(
    private readonly bus: Bus,
    private readonly tools: ToolsService,
    private readonly settings: Settings,
  ) {}

  async createSelection(
    entries: McpToolEntry[],
    body: JsonObject,
    adapter: ApiAdapter,
  ): Promise<{ toolSet: ToolSet; headers: Record<string, string> }> {
    const { enabled, top_k } = this.settings.current.litellm_settings.mcp_semantic_tool_filter;
    const selectionQuery = enabled ? { ...createSelectionQuery(body, adapter, top_k), top_k } : { turns: [], keep: [] };
    const selections = await Promise.all(entries.map((entry) => this.select(entry, selectionQuery)));
    const offers = entries.flatMap((entry, index) =>
      selections[index]!.tools.map((tool) => ({ tool, entry, runsInGateway: entry.runsInGateway(tool) })),
    );
    const toolSet = createToolSet(offers, new Set(filterObjects(body.tools).map(getToolName)));
    return { toolSet, headers: enabled ? createFilterHeaders(selections, toolSet) : {} };
  }

  /**
   * `mcp_tool_call` can run any tool, so an entry with `allowed_tools` gets a virtual tool only if it lists that tool
   * by name.
   */
  private async select(entry: McpToolEntry, selectionQuery: SelectionQuery & { top_k?: number }): Promise<Selection> {
    const { toolContext, filter } = entry;
    const { caller, scope, headers } = toolContext;
    const virtual =
      caller.principal.toolSearch && (!filter || filter.tool_names) ? await this.selectVirtualTools(entry) : [];
    if (virtual.length > 0 && !filter) return { total: virtual.length, tools: virtual };
    const real = await this.bus.request(
      SelectionOperations.select,
      { ...selectionQuery, filter, scope, headers },
      { caller },
    );
    return { total: virtual.length + real.total, tools: [...virtual, ...real.tools] };
  }

  private async selectVirtualTools({ toolContext, filter }: McpToolEntry): Promise<SelectedTool[]> {
    const matches = createToolMatcher(filter ?? {});
    return (await this.tools.listVirtualTools(toolContext))
      .map((definition) => {
        const { name, annotations } = definition;
        return { listedName: name, name, readOnly: annotations?.readOnlyHint === true, definition };
      })
      .filter((tool) => matches(tool, tool.readOnly));
  }
}
