import type { BeforeApplicationShutdown, OnModuleInit } from '@nestjs/common';
import { ALL_TAGS, type ChangedTags, type ChangeFeed } from '@toolgate/messaging';
import type { Decision, ItemPolicyAttributes, ItemFilter, Requester } from '@toolgate/policy';
import { LRUCache } from 'lru-cache';
import type { Searchable } from '../vectors/vector-space.ts';
import { UNRESTRICTED, type VisibilityScope } from './visibility-scope.ts';
import type { RegistrySearchHit, RegistrySearchIndex } from './registry-search-index.ts';

export type CachedItem = ItemPolicyAttributes & Searchable;

export interface ItemSource<Item> {
  /** Changes are tagged `<tag>:<id>`, or `<tag>:` when any item may have changed. */
  tag: string;
  /** Loads the items with `ids`, or all items, in pages. Unknown ids are skipped. */
  load(ids?: string[]): AsyncIterable<Item[]>;
  filter(requester: Requester): ItemFilter;
  decide(requester: Requester, item: Item): Decision;
}

const VISIBLE_SET_CACHE_SIZE = 1_000;
const MAX_VISIBLE_SET_CACHE_ITEMS = 1_000_000;

/** An in-memory cache of all agents or all skills, invalidated by the change feed. */
export abstract class RegistryItemCache<Item extends CachedItem> implements OnModuleInit, BeforeApplicationShutdown {
  private readonly itemsById = new Map<string, Item>();
  private readonly itemsByName = new Map<string, Item>();
  /** The visible items by name, cached for each serialized `ItemFilter`. */
  private readonly visibleSets = new LRUCache<string, Map<string, Item>>({
    max: VISIBLE_SET_CACHE_SIZE,
    maxSize: MAX_VISIBLE_SET_CACHE_ITEMS,
    sizeCalculation: (visibleSet, filterKey) => visibleSet.size + filterKey.length,
  });
  private staleIds: Set<string> | typeof ALL_TAGS = ALL_TAGS;
  private refreshQueue = Promise.resolve();

  constructor(
    private readonly source: ItemSource<Item>,
    private readonly index: RegistrySearchIndex<Item>,
    private readonly feed: ChangeFeed,
  ) {}

  onModuleInit(): void {
    this.index.start(() => this.markStale(ALL_TAGS));
    this.feed.onChange((tags) => this.markStale(tags));
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.refreshQueue;
    await this.index.close();
  }

  /** Resolves when every change received so far has been applied to the cache. */
  async waitForSync(): Promise<void> {
    await this.feed.ensureFresh();
    await this.refresh();
  }

  async countPendingEmbeddings(): Promise<number> {
    await this.waitForSync();
    return this.index.pendingCount;
  }

  /** Finds an item without an access check. */
  async find(idOrName: string): Promise<Item | undefined> {
    await this.waitForSync();
    return this.itemsById.get(idOrName) ?? this.itemsByName.get(idOrName);
  }

  async listUnknownNames(idsOrNames: string[]): Promise<string[]> {
    await this.waitForSync();
    return idsOrNames.filter((idOrName) => {
      const item = this.itemsByName.get(idOrName);
      return !this.itemsById.has(idOrName) && (!item || item.isGrantableByName === false);
    });
  }

  async findVisible(scope: VisibilityScope, idOrName: string): Promise<Item | undefined> {
    const item = await this.find(idOrName);
    return item && this.isVisible(scope, item) ? item : undefined;
  }

  /** The items that are visible in `scope`, keyed by name. */
  async listVisible(scope: VisibilityScope): Promise<ReadonlyMap<string, Item>> {
    await this.waitForSync();
    const filter = scope === UNRESTRICTED ? [] : this.source.filter(scope);
    if (filter.length === 0) return this.itemsByName;
    const filterKey = JSON.stringify(filter);
    let visibleSet = this.visibleSets.get(filterKey);
    if (!visibleSet) {
      visibleSet = new Map(this.itemsByName.entries().filter(([, item]) => this.isVisible(scope, item)));
      this.visibleSets.set(filterKey, visibleSet);
    }
    return visibleSet;
  }

  async search(scope: VisibilityScope, query: string, limit: number): Promise<RegistrySearchHit<Item>[]> {
    const rootId = scope === UNRESTRICTED ? undefined : scope.principal.rootId;
    const hits = await this.index.search(await this.listVisible(scope), query, limit, rootId);
    // Check access again: another item may have taken a visible name while the query was being embedded.
    return hits.filter(({ item }) => this.isVisible(scope, item));
  }

  private isVisible(scope: VisibilityScope, item: Item): boolean {
    return scope === UNRESTRICTED || this.source.decide(scope, item).allowed;
  }

  private markStale(tags: ChangedTags): void {
    const prefix = `${this.source.tag}:`;
    if (tags === ALL_TAGS || tags.includes(prefix)) this.staleIds = ALL_TAGS;
    for (const tag of [tags].flat()) {
      if (this.staleIds !== ALL_TAGS && tag.startsWith(prefix)) this.staleIds.add(tag.slice(prefix.length));
    }
    // After a failed refresh the items stay stale, so the next request retries and reports the error.
    this.refresh().catch(() => undefined);
  }

  private refresh(): Promise<void> {
    const refresh = this.refreshQueue.then(() => this.reloadStale());
    this.refreshQueue = refresh.catch(() => undefined);
    return refresh;
  }

  private async reloadStale(): Promise<void> {
    const staleIds = this.staleIds;
    if (staleIds !== ALL_TAGS && staleIds.size === 0) return;
    this.staleIds = new Set();
    try {
      await this.reload(staleIds === ALL_TAGS ? undefined : [...staleIds]);
    } catch (error) {
      this.staleIds = ALL_TAGS;
      throw error;
    } finally {
      this.visibleSets.clear();
    }
  }

  private async reload(ids: string[] | undefined): Promise<void> {
    const previousItems = ids?.flatMap((id) => this.itemsById.get(id) ?? []) ?? [
      ...this.itemsById.values(),
      ...this.itemsByName.values(),
    ];
    for await (const items of this.source.load(ids)) {
      for (const item of items) {
        this.itemsById.set(item.id, item);
        this.itemsByName.set(item.name, item);
      }
      await this.index.add(items);
    }
    // An entry that the reload did not overwrite belongs to a deleted or renamed item.
    const removedNames = previousItems
      .filter((item) => this.itemsByName.get(item.name) === item)
      .map(({ name }) => name);
    for (const item of previousItems) if (this.itemsById.get(item.id) === item) this.itemsById.delete(item.id);
    for (const name of removedNames) this.itemsByName.delete(name);
    await this.index.remove(removedNames);
  }
}
