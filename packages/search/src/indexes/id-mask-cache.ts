import { LRUCache } from 'lru-cache';
import type { IdList } from '../request.ts';

/**
 * For an `IdList` below this fraction of the corpus, rejecting candidates one by one would dominate the search time.
 */
const MAX_MASKED_FRACTION = 0.25;
const MASK_CACHE_SIZE = 1_000;
const MASK_CACHE_BYTES = 32 * 1024 * 1024;

/** Caches a mask for each `IdList`: one byte per slot, 1 if the list contains the slot's id. */
export class IdMaskCache {
  private readonly masks = new LRUCache<IdList, Uint8Array>({
    max: MASK_CACHE_SIZE,
    maxSize: MASK_CACHE_BYTES,
    sizeCalculation: (mask) => mask.length + 1,
  });
  private readonly entries: ReadonlyMap<string, { readonly slot: number }>;

  constructor(entries: ReadonlyMap<string, { readonly slot: number }>) {
    this.entries = entries;
  }

  /** Must be called when an entry is added or deleted. */
  clear(): void {
    if (this.masks.size > 0) this.masks.clear();
  }

  /** Returns undefined if `list` is too large for a mask to help. */
  getMask(list: IdList, slotCount: number): Uint8Array | undefined {
    if (list.size >= MAX_MASKED_FRACTION * this.entries.size) return undefined;
    const cached = this.masks.get(list);
    if (cached) return cached;
    const mask = new Uint8Array(slotCount);
    for (const id of list.keys()) {
      const entry = this.entries.get(id);
      if (entry) mask[entry.slot] = 1;
    }
    if (!list.isTransient) this.masks.set(list, mask);
    return mask;
  }
}
