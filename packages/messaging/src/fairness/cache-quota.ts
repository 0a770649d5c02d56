interface Partition {
  owner: string;
  size: number;
  /** The size of each entry, oldest first. */
  entries: Map<string, number>;
}

/** Limits each owner's part of a shared cache, so that an owner at `maxSize` evicts only its own entries. */
export class CacheQuota {
  private readonly maxSize: number;
  private readonly evict: (key: string) => void;
  private readonly partitionsByOwner = new Map<string, Partition>();
  private readonly partitionsByKey = new Map<string, Partition>();

  constructor(maxSize: number, evict: (key: string) => void) {
    this.maxSize = maxSize;
    this.evict = evict;
  }

  /** Call this before storing the entry, so that the cache has room without evicting another owner's. */
  add(owner: string, key: string, size = 1): void {
    this.delete(key);
    const partition = this.partitionsByOwner.get(owner) ?? { owner, size: 0, entries: new Map<string, number>() };
    for (const oldestKey of partition.entries.keys()) {
      if (partition.size + size <= this.maxSize) break;
      this.delete(oldestKey);
      this.evict(oldestKey);
    }
    partition.size += size;
    partition.entries.set(key, size);
    this.partitionsByOwner.set(owner, partition);
    this.partitionsByKey.set(key, partition);
  }

  /** Call this when the cache removes an entry. */
  delete(key: string): void {
    const partition = this.partitionsByKey.get(key);
    if (!partition) return;
    partition.size -= partition.entries.get(key) ?? 0;
    partition.entries.delete(key);
    this.partitionsByKey.delete(key);
    if (partition.entries.size === 0) this.partitionsByOwner.delete(partition.owner);
  }
}
