import { Injectable } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import type { Route, RoutingOperations } from '@toolgate/contracts/catalog';
import type { Requester } from '@toolgate/policy';
import { CallerListCache } from '../cache/caller-list.cache.ts';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { parsePrefix } from '../cache/catalog-view.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import type { Server } from '../model/server.ts';
import { getSearchName } from '../model/tool-names.ts';
import type { Tool } from '../model/tool.ts';

const MAX_LISTED_NAMES = 200;

type ResolveRequest = RequestOf<typeof RoutingOperations.resolve>;

function toRoute({ name, server, definition, attributes, binding }: Tool): Route {
  return { name, serverId: server.id, definition, attributes, binding };
}

/** Serves the server definitions and routes that other services cache. */
@Injectable()
export class RoutingService {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly callerLists: CallerListCache,
    private readonly views: CatalogViewService,
  ) {}

  async listServers(): Promise<Server[]> {
    await this.catalog.waitForLatestRevision(() => false);
    return this.catalog.servers;
  }

  async resolve({ name, serverId, caller }: ResolveRequest): Promise<Route[]> {
    const servers = (await this.listServers()).filter(({ id }) => serverId === undefined || id === serverId);
    // Trying the likely server first keeps its calls from waiting on another server's long list.
    const likely = servers.filter(({ prefix }) => prefix === parsePrefix(name));
    const owner = serverId === undefined ? undefined : caller;
    const searches = [
      () => this.findTools(likely, owner, () => name),
      () => this.findTools(servers, owner, () => name),
      () => this.findTools(servers, owner, ({ prefix }) => getSearchName(prefix, name), name),
    ];
    for (const search of searches) {
      const tools = await search();
      if (tools.length > 0) return tools.map(toRoute);
    }
    return [];
  }

  async listAccessibleTools(requester: Requester): Promise<ResponseOf<typeof RoutingOperations.summarizeAccess>> {
    const view = await this.views.getSharedView(requester);
    const servers = view.parts.map((part) => {
      const tools = view.listServerTools(part);
      const names = tools.slice(0, MAX_LISTED_NAMES).map(({ name }) => name);
      return { id: part.server.id, name: part.server.name, tools: names, total_tools: tools.length };
    });
    return { servers };
  }

  private async findTools(
    servers: Server[],
    caller: ResolveRequest['caller'],
    getName: (server: Server) => string,
    bareName?: string,
  ): Promise<Tool[]> {
    const ids = new Set(servers.map(({ id }) => id));
    await this.catalog.waitForSync(({ serverId }) => ids.has(serverId));
    const tools: Tool[] = [];
    for (const server of servers) {
      const list =
        server.perCaller && caller
          ? await this.callerLists.getList(server, caller)
          : this.catalog.getToolList(server.id);
      const tool = list.byName.get(getName(server));
      if (tool && (bareName === undefined || tool.upstream.name === bareName)) tools.push(tool);
    }
    return tools;
  }
}
