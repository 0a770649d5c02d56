import type { SearchDocument } from '../document.ts';
import { isLatin } from '../text/script.ts';
import type { GroupFilterResult, SearchFilter } from '../request.ts';
import { normalizeName, tokenize } from '../text/terms.ts';
import type { SlotFilter } from './top-k-collector.ts';
import { IdMaskCache } from './id-mask-cache.ts';
import { KeywordIndex } from './keyword-index.ts';
import { VectorIndex } from './vector-index.ts';

const MAX_TITLE_LENGTH = 200;

export interface Entry<Item> {
  readonly document: SearchDocument;
  readonly item: Item;
  readonly slot: number;
  readonly titleTerms: readonly string[];
}

/** Stores documents by id and by name, and keeps the keyword and vector indexes in sync with them. */
export class Corpus<Item> {
  readonly keywords = new KeywordIndex();
  readonly vectors = new VectorIndex();
  private readonly byId = new Map<string, Entry<Item>>();
  private readonly bySlot: (Entry<Item> | undefined)[] = [];
  private readonly groups: string[] = [];
  private readonly byName = new Map<string, Set<number>>();
  private readonly masks = new IdMaskCache(this.byId);
  private nonLatinCount = 0;

  /** The share of descriptions that are not in Latin script. */
  get nonLatinShare(): number {
    return this.nonLatinCount / (this.byId.size || 1);
  }

  /** By id, oldest first. */
  get entries(): ReadonlyMap<string, Entry<Item>> {
    return this.byId;
  }

  getEntry(slot: number): Entry<Item> {
    return this.bySlot[slot]!;
  }

  /** Returns the slots of the documents whose normalized name or alias equals `name`. */
  findSlotsByName(name: string): number[] {
    return [...(this.byName.get(normalizeName(name)) ?? [])];
  }

  set(document: SearchDocument, item: Item): void {
    this.delete(document.id);
    const titleTerms = [...new Set(tokenize(document.title?.slice(0, MAX_TITLE_LENGTH) ?? ''))];
    const entry = { document, item, titleTerms, slot: this.keywords.add(document) };
    this.byId.set(document.id, entry);
    this.masks.clear();
    this.bySlot[entry.slot] = entry;
    this.groups[entry.slot] = document.group ?? '';
    if (!isLatin(document.description ?? '')) this.nonLatinCount++;
    for (const key of listNormalizedNames(document)) {
      this.byName.set(key, (this.byName.get(key) ?? new Set<number>()).add(entry.slot));
    }
  }

  setVector(id: string, vector: Float32Array): void {
    const entry = this.byId.get(id);
    if (entry) this.vectors.set(entry.slot, vector);
  }

  delete(id: string): void {
    const entry = this.byId.get(id);
    if (!entry) return;
    this.byId.delete(id);
    this.masks.clear();
    this.bySlot[entry.slot] = undefined;
    if (!isLatin(entry.document.description ?? '')) this.nonLatinCount--;
    this.keywords.delete(entry.slot);
    this.vectors.delete(entry.slot);
    for (const key of listNormalizedNames(entry.document)) {
      const slots = this.byName.get(key);
      if (slots?.delete(entry.slot) && slots.size === 0) this.byName.delete(key);
    }
  }

  /** Compiles `filter` for one search. The result caches group decisions, so do not reuse it. */
  createSlotFilter(filter: SearchFilter<Item> = {}): SlotFilter {
    const groups = this.groups;
    const groupResults = new Map<string, GroupFilterResult>();
    // A group's slots are mostly adjacent, so caching the last rejected group avoids most lookups.
    let lastRejectedGroup: string | undefined;
    const mask = filter.ids && this.masks.getMask(filter.ids, this.bySlot.length);
    return {
      mask,
      isExcluded: (slot) => (mask ? mask[slot] === 0 : groups[slot] === lastRejectedGroup),
      isAllowed: (slot) => {
        if (mask?.[slot] === 0) return false;
        const group = groups[slot]!;
        let groupResult = groupResults.get(group);
        if (groupResult === undefined) groupResults.set(group, (groupResult = filter.group?.(group) ?? true));
        if (!groupResult) lastRejectedGroup = group;
        return groupResult === 'whole' || (groupResult && (filter.item?.(this.getEntry(slot).item) ?? true));
      },
      precedes: (slot, other) => this.getEntry(slot).document.id < this.getEntry(other).document.id,
    };
  }
}

export function listNormalizedNames(document: SearchDocument): string[] {
  return [document.name, ...(document.aliases ?? [])].map(normalizeName).filter(Boolean);
}
