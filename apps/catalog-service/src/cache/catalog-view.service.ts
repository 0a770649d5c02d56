import { Injectable } from '@nestjs/common';
import { narrowToScope, listAccessibleServers, type Requester } from '@toolgate/policy';
import { LRUCache } from 'lru-cache';
import { CallerListCache } from './caller-list.cache.ts';
import { CatalogCache, type ToolListLoad } from './catalog.cache.ts';
import { CatalogView } from './catalog-view.ts';

const MAX_CACHED_VIEWS = 10_000;
const MAX_CACHED_SERVER_ENTRIES = 500_000;

export interface ViewOptions {
  scope?: string[];
  headers?: Record<string, string>;
}

/** Builds and caches a `CatalogView` for each set of grants and catalog version. */
@Injectable()
export class CatalogViewService {
  private readonly cache = new LRUCache<string, { view: CatalogView; hasCallerLists: boolean }>({
    max: MAX_CACHED_VIEWS,
    maxSize: MAX_CACHED_SERVER_ENTRIES,
    sizeCalculation: ({ view }) => view.parts.length + 1,
  });
  private version = -1;
  private hasIpRestrictions = true;

  constructor(
    private readonly catalog: CatalogCache,
    private readonly callerLists: CallerListCache,
  ) {}

  async getView(
    requester: Requester,
    options: ViewOptions = {},
    shouldWait?: (load: ToolListLoad) => boolean,
  ): Promise<CatalogView> {
    if (!this.catalog.isSynced) await this.catalog.waitForSync(shouldWait);
    const { view, hasCallerLists } = this.getOrCreateSharedView(requester, options.scope);
    if (!hasCallerLists) return view;
    const { id: keyId, rootId, userId, connectionScopeId } = requester.principal;
    const caller = { keyId, rootId, userId, connectionScopeId, headers: options.headers };
    const parts = view.parts.map(async (part) =>
      part.server.perCaller ? { ...part, list: await this.callerLists.getList(part.server, caller) } : part,
    );
    return new CatalogView(requester.principal, await Promise.all(parts));
  }

  /** Omits per-caller lists, so it sends no upstream request. */
  async getSharedView(requester: Requester, scope?: string[]): Promise<CatalogView> {
    await this.catalog.waitForSync();
    return this.getOrCreateSharedView(requester, scope).view;
  }

  private getOrCreateSharedView(
    requester: Requester,
    scope: string[] | undefined,
  ): { view: CatalogView; hasCallerLists: boolean } {
    const { catalog } = this;
    if (this.version !== catalog.version) {
      if (this.cache.size > 0) this.cache.clear();
      this.version = catalog.version;
      this.hasIpRestrictions = catalog.servers.some(({ allowed_ips }) => allowed_ips.length > 0);
    }
    const { principal, client } = requester;
    const address = this.hasIpRestrictions ? client.address : '';
    const key = JSON.stringify([principal.accessId, client.internal, address, scope]);
    let entry = this.cache.get(key);
    if (!entry) {
      const servers = narrowToScope(listAccessibleServers(requester, catalog.servers), scope);
      const parts = servers.map((server) => ({ server, list: catalog.getToolList(server.id) }));
      entry = { view: new CatalogView(principal, parts), hasCallerLists: servers.some(({ perCaller }) => perCaller) };
      this.cache.set(key, entry);
    }
    return entry;
  }
}
