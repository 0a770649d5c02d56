const DELETES_BETWEEN_COPIES = 256;

/**
 * A map for in-flight requests, which are added and deleted thousands of times a second.
 *
 * V8 rehashes a busy `Map` often, and links each old table to the next. Once one table is in the old generation, that
 * chain keeps every request that it ever held alive until a full collection, so each must be copied and promoted.
 * Moving to a new `Map` now and then cuts the chain.
 */
export class CompactingMap<Key, Value> {
  private entries = new Map<Key, Value>();
  private deleteCount = 0;

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.entries.set(key, value);
  }

  delete(key: Key): boolean {
    if (++this.deleteCount > DELETES_BETWEEN_COPIES + this.entries.size) {
      this.entries = new Map(this.entries);
      this.deleteCount = 0;
    }
    return this.entries.delete(key);
  }

  clear(): void {
    this.entries = new Map();
  }

  /** Iterates over a snapshot of the entries, and skips any that is deleted meanwhile. */
  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (const entry of Array.from(this.entries)) if (this.entries.has(entry[0])) yield entry;
  }

  *values(): Generator<Value> {
    for (const [, value] of this) yield value;
  }
}
