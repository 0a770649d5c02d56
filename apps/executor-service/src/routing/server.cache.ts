import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, TaggedCache } from '@toolgate/messaging';
import { RoutingOperations, type ServerDefinition } from '@toolgate/contracts/catalog';

export interface ServerIndex {
  all: ServerDefinition[];
  byId: Map<string, ServerDefinition>;
  byPrefix: Map<string, ServerDefinition>;
}

/** Caches the catalog's server definitions. The change feed invalidates it. */
@Injectable()
export class ServerCache {
  private readonly cache: TaggedCache<ServerIndex>;

  constructor(
    private readonly bus: Bus,
    feeds: ChangeFeedRegistry,
  ) {
    this.cache = new TaggedCache(feeds.get('catalog'), 1);
  }

  peek(): ServerIndex | undefined {
    return this.cache.peek('servers');
  }

  getIndex(): Promise<ServerIndex> {
    return this.cache.get('servers', async () => {
      const all = (await this.bus.request(RoutingOperations.definitions, {})).toSorted((a, b) =>
        a.name < b.name ? -1 : 1,
      );
      const byId = new Map(all.map((server) => [server.id, server]));
      const byPrefix = new Map(all.map((server) => [server.prefix, server]));
      return { value: { all, byId, byPrefix }, tags: ['servers'] };
    });
  }
}
