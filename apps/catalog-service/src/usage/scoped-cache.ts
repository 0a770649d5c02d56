import { findLargest } from '@toolgate/search';

interface Partition<Value> {
  readonly scope: string;
  /** Least recently updated first. */
  readonly entries: Map<string, { value: Value; size: number }>;
  size: number;
}

/** A cache partitioned by scope. Above `maxSize` it evicts from the largest partition, never from a smaller one. */
export class ScopedCache<Value> {
  private readonly partitions = new Map<string, Partition<Value>>();
  private size = 0;

  constructor(private readonly maxSize: number) {}

  get(scope: string, key: string): Value | undefined {
    return this.partitions.get(scope)?.entries.get(key)?.value;
  }

  set(scope: string, key: string, value: Value, size = 1): void {
    const existing = this.partitions.get(scope);
    if (existing) this.deleteEntry(existing, key);
    const partition = existing ?? { scope, entries: new Map(), size: 0 };
    this.partitions.set(scope, partition);
    partition.entries.set(key, { value, size });
    partition.size += size;
    this.size += size;
    while (this.size > this.maxSize) {
      const largest = findLargest(this.partitions.values());
      this.deleteEntry(largest, largest.entries.keys().next().value!);
    }
  }

  clear(): void {
    this.partitions.clear();
    this.size = 0;
  }

  private deleteEntry(partition: Partition<Value>, key: string): void {
    const size = partition.entries.get(key)?.size ?? 0;
    partition.entries.delete(key);
    partition.size -= size;
    this.size -= size;
    if (partition.entries.size === 0) this.partitions.delete(partition.scope);
  }
}
