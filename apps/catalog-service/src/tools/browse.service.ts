import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { BrowseOperations as Browse, ToolDetail, ToolSummary } from '@toolgate/contracts/catalog';
import { canReadAll } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { slicePage, getPageRange, getPageTotals } from '../paging.ts';
import { requireServer } from '../model/server.ts';
import { ToolUsageService } from '../usage/tool-usage.service.ts';
import { diffDefinitions } from '../model/definitions.ts';
import { DescriptionLintService, WRITING_GUIDE } from './description-lint.service.ts';
import { ToolRepository } from '../storage/tool.repository.ts';
import { computeToolId } from '../model/tool-names.ts';
import type { Tool } from '../model/tool.ts';

function getToolState({ pending, attributes, server }: Tool): ToolSummary['state'] {
  if (pending) return 'pending';
  return attributes.withheld || server.disabled ? 'disabled' : 'active';
}

/** An admin browses every tool, whatever its state. Any other key browses those that it may call. */
@Injectable()
export class BrowseService {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly views: CatalogViewService,
    private readonly tools: ToolRepository,
    private readonly usage: ToolUsageService,
    private readonly lint: DescriptionLintService,
  ) {}

  async browse(caller: Caller, request: RequestOf<typeof Browse.browse>): Promise<ResponseOf<typeof Browse.browse>> {
    const { category, tag, state, sort } = request;
    const text = request.text ? new RegExp(RegExp.escape(request.text), 'iu') : undefined;
    const matches: Tool[] = [];
    await forEachYielding(await this.listVisibleTools(caller, request.server), (tool) => {
      const { name, info, definition } = tool;
      if (category && !info.categories?.includes(category)) return;
      if (tag && !info.tags?.includes(tag)) return;
      if (state && getToolState(tool) !== state) return;
      if (!text || text.test(name) || text.test(definition.description ?? '')) matches.push(tool);
    });
    const ordered = sort === 'calls' ? this.usage.sortByCalls(caller, matches) : matches;
    return {
      tools: slicePage(ordered, request).map((tool) => this.toSummary(caller, tool)),
      ...getPageTotals(matches.length, request),
    };
  }

  async find(caller: Caller, reference: string): Promise<Tool> {
    const view = await this.views.getSharedView(caller);
    for (const { id } of this.catalog.servers) {
      const { byId, byName } = this.catalog.getToolList(id);
      const tool = byId.get(reference) ?? byName.get(reference);
      if (tool && (canReadAll(caller) || view.findTool(id, tool.id))) return tool;
    }
    throw new ToolgateError('not_found', `Tool '${reference}' not found.`);
  }

  async getDetail(caller: Caller, reference: string): Promise<ToolDetail> {
    return this.buildDetail(caller, await this.find(caller, reference));
  }

  async buildDetail(caller: Caller, tool: Tool): Promise<ToolDetail> {
    const approved = tool.pending ? await this.tools.getApprovedJson(tool.id) : undefined;
    return {
      ...this.toSummary(caller, tool),
      listed_name: tool.listedName,
      definition: canReadAll(caller) ? tool.upstream : tool.definition,
      hash: tool.hash,
      info: tool.info,
      pending_diff: approved === undefined ? null : diffDefinitions(approved, JSON.stringify(tool.upstream)),
      // A finding may name a tool that the key cannot see.
      lint: canReadAll(caller) ? this.lint.lintTool(tool).map(({ rule, message }) => ({ rule, message })) : [],
    };
  }

  async listChanges(request: RequestOf<typeof Browse.changes>): Promise<ResponseOf<typeof Browse.changes>> {
    await this.catalog.waitForSync(() => false);
    const serverId = request.server && requireServer(this.catalog.servers, request.server).id;
    const where = { serverId, toolId: request.tool && this.resolveToolId(request.tool) };
    const { changes, total } = await this.tools.listChanges(where, getPageRange(request));
    return {
      changes: changes.map(({ at, serverId: server_id, name, kind, hash, diff }) => {
        return { at: at.toISOString(), server_id, name, kind, hash, diff };
      }),
      ...getPageTotals(total, request),
    };
  }

  async listFindings(caller: Caller, request: RequestOf<typeof Browse.lint>): Promise<ResponseOf<typeof Browse.lint>> {
    const { findings, unchecked } = await this.lint.lintTools(await this.listVisibleTools(caller, request.server));
    return {
      findings: slicePage(findings, request),
      unchecked,
      guide: WRITING_GUIDE,
      ...getPageTotals(findings.length, request),
    };
  }

  /** Derives the id from the name, since a removed tool is no longer in the cache. */
  private resolveToolId(reference: string): string {
    const server = this.catalog.servers.find(({ prefix }) => reference.startsWith(`${prefix}-`));
    return server ? computeToolId(server.id, reference.slice(server.prefix.length + 1)) : reference;
  }

  private async listVisibleTools(caller: Caller, reference: string | undefined): Promise<Tool[]> {
    const view = await this.views.getSharedView(caller);
    const lists = canReadAll(caller)
      ? this.catalog.servers.map(({ attributes }) => ({
          ...attributes,
          tools: this.catalog.getToolList(attributes.id).tools,
        }))
      : view.parts.map((part) => ({ ...part.server.attributes, tools: view.listServerTools(part) }));
    return reference ? requireServer(lists, reference).tools : lists.flatMap(({ tools }) => tools);
  }

  private toSummary(caller: Caller, tool: Tool): ToolSummary {
    const { id, name, server, definition, info, attributes } = tool;
    return {
      tool_id: id,
      name,
      upstream_name: attributes.name,
      server_id: server.id,
      server_name: server.name,
      description: definition.description ?? '',
      state: getToolState(tool),
      read_only: attributes.readOnly,
      categories: info.categories ?? [],
      tags: info.tags ?? [],
      measured: this.usage.getMetrics(caller, id),
    };
  }
}
