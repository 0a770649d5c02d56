import type { SearchDocument } from '../document.ts';
import { tokenize } from '../text/terms.ts';
import { TopKCollector, type SlotFilter } from './top-k-collector.ts';
import { Vocabulary } from './vocabulary.ts';

interface Field {
  weight: number;
  /** BM25's `b`: the strength of field-length normalization. */
  lengthNormalization: number;
  getText(document: SearchDocument): string | undefined;
}

const FIELDS: readonly Field[] = [
  { weight: 2, lengthNormalization: 0.75, getText: (document) => document.name },
  { weight: 2, lengthNormalization: 0.75, getText: (document) => document.groupName },
  { weight: 1, lengthNormalization: 0.75, getText: (document) => document.description },
  { weight: 0.3, lengthNormalization: 0.75, getText: (document) => document.groupDescription },
  { weight: 0.3, lengthNormalization: 0.75, getText: (document) => document.details },
  { weight: 1.5, lengthNormalization: 0.5, getText: (document) => document.labels?.join('\n') },
  { weight: 1, lengthNormalization: 0.5, getText: (document) => document.examples?.join('\n') },
];
/** BM25's `k1`. */
const SATURATION = 1.2;
/** A term's per-field counts are packed into one integer, with this many bits for each field. */
const COUNT_BITS = 4;
const MAX_TERM_COUNT = 2 ** COUNT_BITS - 1;
/**
 * IDF smoothing: added to the document count, so that scores in a small index are comparable to those in a large one.
 */
const IDF_SMOOTHING_DOCUMENTS = 50;
const MAX_FIELD_LENGTH = 16_000;
const MIN_SLOTS_FOR_COMPACTION = 256;
/** A compaction takes tens of milliseconds, so it is spread over calls to `add` and `delete`. */
const COMPACTION_BATCH_SIZE = 2_000;

interface Postings {
  readonly term: string;
  slots: number[];
  counts: number[];
  /** The number of live documents with the term. `slots` and `counts` may also contain deleted ones. */
  frequency: number;
  compiled?: { readonly slots: Int32Array; readonly impacts: Float32Array; readonly norms: readonly number[] };
}

interface IndexedDocument {
  readonly postings: readonly Postings[];
  readonly lengths: readonly number[];
}

/** A BM25F inverted index. Each document gets an integer slot, which is reused after deletion. */
export class KeywordIndex {
  readonly vocabulary = new Vocabulary();
  /** Incremented by each `add` and `delete`. */
  version = 0;
  private readonly postings = new Map<string, Postings>();
  private readonly documents: (IndexedDocument | undefined)[] = [];
  private readonly totalLengths = FIELDS.map(() => 0);
  private readonly filledFields = FIELDS.map(() => 0);
  /** Slots of deleted documents that postings lists still reference until the next compaction. */
  private readonly deletedSlots: number[] = [];
  private freeSlots: number[] = [];
  private compaction: Generator<void> | undefined;
  private documentCount = 0;
  private norms: readonly number[] = [];
  private normsAreStale = true;
  private scores = new Float32Array(0);
  private touched = new Int32Array(0);
  private touchedCount = 0;
  private lastSearch:
    | { terms: ReadonlyMap<string, number>; limit: number; filter: SlotFilter; slots: number[] }
    | undefined;

  add(document: SearchDocument): number {
    this.compaction?.next();
    const slot = this.freeSlots.pop() ?? this.documents.length;
    const postings: Postings[] = [];
    const lengths = FIELDS.map((field, position) => {
      const terms = tokenize(field.getText(document)?.slice(0, MAX_FIELD_LENGTH) ?? '');
      const shift = position * COUNT_BITS;
      for (const term of terms) {
        const list = this.getOrCreatePostings(term);
        if (list.slots.at(-1) !== slot) {
          list.slots.push(slot);
          list.counts.push(0);
          list.frequency++;
          list.compiled = undefined;
          postings.push(list);
        }
        const last = list.counts.length - 1;
        if (((list.counts[last]! >> shift) & MAX_TERM_COUNT) < MAX_TERM_COUNT) list.counts[last]! += 1 << shift;
      }
      return terms.length;
    });
    this.documents[slot] = { postings, lengths };
    this.updateStatistics(lengths, 1);
    return slot;
  }

  delete(slot: number): void {
    const { postings, lengths } = this.documents[slot]!;
    this.documents[slot] = undefined;
    for (const list of postings) {
      list.compiled = undefined;
      if (--list.frequency > 0) continue;
      this.postings.delete(list.term);
      this.vocabulary.delete(list.term);
    }
    this.updateStatistics(lengths, -1);
    if (this.deletedSlots.push(slot) > Math.max(MIN_SLOTS_FOR_COMPACTION, this.documentCount)) {
      this.compaction ??= this.compactPostings(this.deletedSlots.splice(0));
    }
    this.compaction?.next();
  }

  getDocumentFrequency(term: string): number {
    return this.postings.get(term)?.frequency ?? 0;
  }

  /** Returns the inverse document frequency of `term`. */
  getIdf(term: string): number {
    const frequency = this.getDocumentFrequency(term) || 1;
    return Math.log(1 + (this.documentCount + IDF_SMOOTHING_DOCUMENTS - frequency + 0.5) / (frequency + 0.5));
  }

  /** Returns the top `limit` slots for `terms`. Until the next search, `getScore` returns any allowed slot's score. */
  search(terms: ReadonlyMap<string, number>, limit: number, filter: SlotFilter): readonly number[] {
    const last = this.lastSearch;
    // Reuse the result of `prefetchKeywordMatches`, unless another search or an index change came after it.
    if (last?.terms === terms && last.limit === limit && last.filter === filter) return last.slots;
    this.prepareSearch();
    const scores = this.scores;
    const touched = this.touched;
    const { mask } = filter;
    let count = 0;
    for (const [term, weight] of terms) {
      const list = this.postings.get(term);
      if (!list) continue;
      const { slots, impacts } = this.compilePostings(list);
      const factor = weight * this.getIdf(term);
      for (let index = 0; index < slots.length; index++) {
        const slot = slots[index]!;
        if (mask?.[slot] === 0) continue;
        const score = scores[slot]!;
        touched[count] = slot;
        count += +(score === 0);
        scores[slot] = score + factor * impacts[index]!;
      }
    }
    this.touchedCount = count;
    const best = new TopKCollector(limit, filter);
    for (let index = 0; index < count; index++) {
      const slot = touched[index]!;
      if (scores[slot]! >= best.minScore && !filter.isExcluded(slot)) best.offer(slot, scores[slot]!);
    }
    this.lastSearch = { terms, limit, filter, slots: best.slots };
    return best.slots;
  }

  getScore(slot: number): number {
    return this.scores[slot] ?? 0;
  }

  private getOrCreatePostings(term: string): Postings {
    let list = this.postings.get(term);
    if (!list) {
      this.postings.set(term, (list = { term, slots: [], counts: [], frequency: 0, compiled: undefined }));
      this.vocabulary.add(term);
    }
    return list;
  }

  private updateStatistics(lengths: readonly number[], sign: 1 | -1): void {
    this.documentCount += sign;
    lengths.forEach((length, field) => {
      this.totalLengths[field]! += sign * length;
      if (length > 0) this.filledFields[field]! += sign;
    });
    this.normsAreStale = true;
    this.lastSearch = undefined;
    this.version++;
  }

  private prepareSearch(): void {
    if (this.scores.length < this.documents.length) {
      this.scores = new Float32Array(this.documents.length * 2);
      this.touched = new Int32Array(this.scores.length + 1);
    } else if (this.touchedCount * 16 > this.documents.length) this.scores.fill(0, 0, this.documents.length);
    else for (let index = 0; index < this.touchedCount; index++) this.scores[this.touched[index]!] = 0;
    if (!this.normsAreStale) return;
    // Mean field lengths are quantized, so that most changes leave the compiled postings of other terms valid.
    const norms = this.totalLengths.map((total, field) => {
      const mean = total / this.filledFields[field]! || 1;
      return 2 ** (Math.round(Math.log2(mean) * 4) / 4);
    });
    if (norms.some((norm, field) => norm !== this.norms[field])) this.norms = norms;
    this.normsAreStale = false;
  }

  private compilePostings(list: Postings): NonNullable<Postings['compiled']> {
    const norms = this.norms;
    if (list.compiled?.norms === norms) return list.compiled;
    this.dropDeleted(list);
    const impacts = new Float32Array(list.frequency);
    for (let index = 0; index < impacts.length; index++) {
      const { lengths } = this.documents[list.slots[index]!]!;
      let frequency = 0;
      for (let field = 0, counts = list.counts[index]!; counts > 0; field++, counts >>= COUNT_BITS) {
        const { weight, lengthNormalization } = FIELDS[field]!;
        frequency +=
          (weight * (counts & MAX_TERM_COUNT)) /
          (1 - lengthNormalization + (lengthNormalization * lengths[field]!) / norms[field]!);
      }
      impacts[index] = frequency / (SATURATION + frequency);
    }
    return (list.compiled = { slots: new Int32Array(list.slots), impacts, norms });
  }

  private dropDeleted(list: Postings): void {
    if (list.slots.length === list.frequency) return;
    list.counts = list.counts.filter((_, index) => this.documents[list.slots[index]!]);
    list.slots = list.slots.filter((slot) => this.documents[slot]);
  }

  private *compactPostings(slots: number[]): Generator<void> {
    let entries = 0;
    for (const list of this.postings.values()) {
      entries += list.slots.length;
      this.dropDeleted(list);
      if (entries < COMPACTION_BATCH_SIZE) continue;
      entries = 0;
      yield;
    }
    this.freeSlots = this.freeSlots.concat(slots);
    this.compaction = undefined;
  }
}
