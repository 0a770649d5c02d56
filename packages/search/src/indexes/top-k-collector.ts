/** Per-search filter and tie-breaker. A slot is the integer id of a document in the indexes. */
export interface SlotFilter {
  /** Whether the caller may see the item. Called only for slots that would enter the top k. */
  isAllowed(slot: number): boolean;
  /** A cheap pre-check. Returns true only for slots that `isAllowed` would reject. */
  isExcluded(slot: number): boolean;
  /** If set, `isAllowed` rejects every slot whose byte is 0, so those slots are not scored. */
  readonly mask?: Uint8Array;
  /** Which of two items with equal scores comes first. */
  precedes(slot: number, other: number): boolean;
}

/** Collects the `limit` highest-scoring allowed slots, in descending order of score. */
export class TopKCollector {
  readonly slots: number[] = [];
  /** The lowest score that can enter the top k. Hot loops check it before they call `offer`. */
  minScore = -Infinity;
  private readonly scores: number[] = [];
  private readonly limit: number;
  private readonly filter: SlotFilter;

  constructor(limit: number, filter: SlotFilter) {
    this.limit = limit;
    this.filter = filter;
  }

  offer(slot: number, score: number): void {
    const slots = this.slots;
    const scores = this.scores;
    const isFull = slots.length === this.limit;
    let index = isFull ? slots.length - 1 : slots.length;
    if ((isFull && !this.outranks(slot, score, index)) || !this.filter.isAllowed(slot)) return;
    for (; index > 0 && this.outranks(slot, score, index - 1); index--) {
      slots[index] = slots[index - 1]!;
      scores[index] = scores[index - 1]!;
    }
    slots[index] = slot;
    scores[index] = score;
    if (slots.length === this.limit) this.minScore = scores[slots.length - 1]!;
  }

  private outranks(slot: number, score: number, index: number): boolean {
    const other = this.scores[index]!;
    return score > other || (score === other && this.filter.precedes(slot, this.slots[index]!));
  }
}
