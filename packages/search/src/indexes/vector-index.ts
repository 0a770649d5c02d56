import { TopKCollector, type SlotFilter } from './top-k-collector.ts';
import { BinaryQuantizedIndex } from './binary-quantized-index.ts';
import { computeDotProducts } from './dot-product.ts';

/** Up to this many vectors are compared exhaustively. Above it, the binary-quantized index selects the candidates. */
const MAX_EXHAUSTIVE_SEARCH_SIZE = 600;
const MIN_CANDIDATES = 128;

/** Stores unit vectors by slot. A search selects candidates by sign agreement and reranks them by cosine similarity. */
export class VectorIndex {
  private vectors: (Float32Array | undefined)[] = [];
  private quantizedIndex: BinaryQuantizedIndex | undefined;
  private dimensionCount = 0;
  private vectorCount = 0;

  get size(): number {
    return this.vectorCount;
  }

  get dimensions(): number {
    return this.dimensionCount;
  }

  get(slot: number): Float32Array | undefined {
    return this.vectors[slot];
  }

  set(slot: number, vector: Float32Array): void {
    if (vector.length !== this.dimensionCount) {
      // The endpoint now serves a different model under the same name, so the older vectors are not comparable.
      this.vectors = [];
      this.quantizedIndex = undefined;
      this.vectorCount = 0;
      this.dimensionCount = vector.length;
    }
    while (this.vectors.length < slot) this.vectors.push(undefined);
    if (!this.vectors[slot]) this.vectorCount++;
    this.vectors[slot] = vector;
    if (this.vectorCount > MAX_EXHAUSTIVE_SEARCH_SIZE) this.quantizedIndex ??= new BinaryQuantizedIndex(this.vectors);
    this.quantizedIndex?.set(slot, vector, this.vectorCount);
  }

  delete(slot: number): void {
    if (!this.vectors[slot]) return;
    this.vectors[slot] = undefined;
    this.vectorCount--;
  }

  search(query: Float32Array, limit: number, filter: SlotFilter): number[] {
    const candidates: number[] = [];
    const addCandidates = (slots: Iterable<number>): boolean => {
      for (const slot of slots) {
        if (this.vectors[slot] && !filter.isExcluded(slot) && filter.isAllowed(slot)) candidates.push(slot);
      }
      return candidates.length >= Math.max(MIN_CANDIDATES, 3 * limit);
    };
    if (this.vectorCount <= MAX_EXHAUSTIVE_SEARCH_SIZE || !this.quantizedIndex?.current?.rank(query, addCandidates))
      addCandidates(this.vectors.keys());
    const best = new TopKCollector(limit, { ...filter, isAllowed: () => true });
    const vectors = candidates.map((slot) => this.vectors[slot]!);
    computeDotProducts(query, vectors).forEach((similarity, index) => best.offer(candidates[index]!, similarity));
    return best.slots;
  }
}
