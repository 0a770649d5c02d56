import { CacheQuota } from '../fairness/cache-quota.ts';
import { LRUCache } from 'lru-cache';
import { ALL_TAGS, type ChangedTags, type ChangeFeed } from './change-feed.ts';

export interface TaggedValue<Value> {
  value: Value;
  /** A change that names any of these evicts the value. */
  tags: string[];
  /** For a value that also goes stale with time. */
  ttlMs?: number;
  /** The root key that caused the load. One owner may fill a tenth of the cache. */
  owner?: string;
}

const OWNER_SHARE = 0.1;

/** A bounded cache of data that a change feed keeps current. It throws while the feed is stale, and caches no failure. */
export class TaggedCache<Value> {
  private readonly feed: ChangeFeed;
  private readonly entries: LRUCache<string, TaggedValue<Value>>;
  private readonly quota: CacheQuota;
  private readonly keysByTag = new Map<string, Set<string>>();
  /** Loads that later lookups may join. */
  private readonly pendingLoads = new Map<string, Promise<Value>>();
  /** For each pending load, the tags that have changed since it began. */
  private readonly changedDuringLoads = new Set<Set<string>>();

  constructor(feed: ChangeFeed, maxEntries: number) {
    this.feed = feed;
    this.entries = new LRUCache({
      max: maxEntries,
      dispose: ({ tags }, key, reason) => {
        this.untag(key, tags);
        if (reason !== 'set') this.quota.delete(key);
      },
    });
    this.quota = new CacheQuota(maxEntries * OWNER_SHARE, (key) => this.entries.delete(key));
    feed.onChange((tags) => this.evict(tags));
  }

  /** The cached value, with no waiting: for hot paths, which fall back on `get`. */
  peek(key: string): Value | undefined {
    return this.feed.isFresh ? this.entries.get(key)?.value : undefined;
  }

  async get(key: string, load: () => Promise<TaggedValue<Value>>): Promise<Value> {
    if (!this.feed.isFresh) await this.feed.ensureFresh();
    const entry = this.entries.get(key);
    if (entry) return entry.value;
    const pendingLoad = this.pendingLoads.get(key);
    if (pendingLoad) return pendingLoad;
    const loading = this.load(key, load).finally(() => {
      if (this.pendingLoads.get(key) === loading) this.pendingLoads.delete(key);
    });
    this.pendingLoads.set(key, loading);
    return loading;
  }

  /** Evicts a value that is known to be invalid although no change was published. */
  delete(key: string): void {
    this.entries.delete(key);
  }

  private async load(key: string, load: () => Promise<TaggedValue<Value>>): Promise<Value> {
    const changed = new Set<string>();
    this.changedDuringLoads.add(changed);
    try {
      const entry = await load();
      if (!changed.has(ALL_TAGS) && !entry.tags.some((tag) => changed.has(tag))) this.store(key, entry);
      return entry.value;
    } finally {
      this.changedDuringLoads.delete(changed);
    }
  }

  private store(key: string, entry: TaggedValue<Value>): void {
    if (entry.owner !== undefined) this.quota.add(entry.owner, key);
    this.entries.set(key, entry, { ttl: entry.ttlMs === undefined ? 0 : Math.max(1, Math.ceil(entry.ttlMs)) });
    for (const tag of entry.tags) this.keysByTag.set(tag, (this.keysByTag.get(tag) ?? new Set()).add(key));
  }

  private untag(key: string, tags: string[]): void {
    for (const tag of tags) {
      const keys = this.keysByTag.get(tag);
      if (keys?.delete(key) && keys.size === 0) this.keysByTag.delete(tag);
    }
  }

  private evict(tags: ChangedTags): void {
    // A load that began before this change may have read the old state, so no later lookup may join it.
    this.pendingLoads.clear();
    if (tags === ALL_TAGS) this.entries.clear();
    for (const tag of [tags].flat()) {
      for (const changed of this.changedDuringLoads) changed.add(tag);
      for (const key of this.keysByTag.get(tag) ?? []) this.entries.delete(key);
    }
  }
}
