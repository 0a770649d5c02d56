import { computeDotProduct } from './dot-product.ts';

/**
 * About a third of an embedding's components exceed its RMS value. Below this fraction, signs predict similarity
 * poorly.
 */
const MIN_DOMINANT_FRACTION = 0.15;
/** Small, because every search scans the full capacity of each row. */
const GROWTH_FACTOR = 1.125;

/** One bit for each slot. */
type Bitset = Int32Array;
/** Receives the slots that have one agreement count. Returns true to stop the ranking. */
type RankConsumer = (slots: number[]) => boolean;

/**
 * Approximate nearest-neighbor index. It ranks vectors by how many signs, relative to `centroid`, they share with the
 * query in the query's dominant dimensions. Bits are stored by dimension, so one operation covers 32 slots.
 */
export class SignIndex {
  private readonly centroid: Float32Array;
  /** Two bitsets per dimension: the slots above the centroid, and the others. */
  private rows: Bitset[];
  private wordCount = 0;
  /** Working rows, which each search reuses. */
  private scratch: Bitset[] = [];
  private scratchInUse = 0;

  /**
   * Many models add a large common component to every vector. Subtracting `centroid` keeps it from deciding the signs.
   */
  constructor(centroid: Float32Array) {
    this.centroid = centroid;
    this.rows = Array.from({ length: 2 * centroid.length }, () => new Int32Array(0));
  }

  set(slot: number, vector: Float32Array): void {
    const word = slot >> 5;
    if (word >= this.wordCount) this.grow(Math.ceil((word + 1) * GROWTH_FACTOR));
    const bit = 1 << (slot & 31);
    for (let index = 0; index < vector.length; index++) {
      const side = +(vector[index]! <= this.centroid[index]!);
      this.rows[2 * index + side]![word]! |= bit;
      this.rows[2 * index + 1 - side]![word]! &= ~bit;
    }
  }

  /**
   * Passes slots to `consume`, best first, including empty ones. Returns false if `query` has too few dominant
   * dimensions.
   */
  rank(query: Float32Array, consume: RankConsumer): boolean {
    const rows = this.selectAgreeingRows(query);
    if (rows.length < Math.max(2, MIN_DOMINANT_FRACTION * query.length)) return false;
    this.scratchInUse = 0;
    const counts = this.countMatches(rows);
    const masks = counts.map(() => this.allocateScratchRow());
    // A radix sort from the highest bit, which stops once it has enough.
    const descend = (members: Bitset, bit: number): boolean => {
      if (bit < 0) return consume(listSlots(members));
      const [count, mask] = [counts[bit]!, masks[bit]!];
      return (
        (selectByDigit(members, count, 0, mask) && descend(mask, bit - 1)) ||
        (selectByDigit(members, count, -1, mask) && descend(mask, bit - 1))
      );
    };
    descend(this.allocateScratchRow().fill(-1), counts.length - 1);
    return true;
  }

  private selectAgreeingRows(query: Float32Array): Bitset[] {
    const centroid = this.centroid;
    // Remove the query's projection on the centroid, which is common to all vectors.
    const overlap = computeDotProduct(query, centroid);
    const projection = overlap / computeDotProduct(centroid, centroid) || 0;
    const rootMeanSquare = Math.sqrt((computeDotProduct(query, query) - projection * overlap) / centroid.length);
    const rows: Bitset[] = [];
    for (let index = 0; index < centroid.length; index++) {
      const residual = query[index]! - projection * centroid[index]!;
      if (Math.abs(residual) > rootMeanSquare) rows.push(this.rows[2 * index + +(residual < 0)]!);
    }
    return rows;
  }

  /**
   * Counts the `rows` that contain each slot. Returns one bitset per binary digit of the count, least significant
   * first.
   */
  private countMatches(rows: Bitset[]): Bitset[] {
    if (rows.length === 1) return rows;
    const [ones, twos, zeros] = [
      this.allocateScratchRow().fill(0),
      this.allocateScratchRow().fill(0),
      this.allocateScratchRow().fill(0),
    ];
    const fours: Bitset[] = [];
    for (let index = 0; index < rows.length; index += 4) {
      const carries = this.allocateScratchRow();
      addFourRows(
        rows[index]!,
        rows[index + 1] ?? zeros,
        rows[index + 2] ?? zeros,
        rows[index + 3] ?? zeros,
        ones,
        twos,
        carries,
      );
      fours.push(carries);
    }
    return [ones, twos, ...this.countMatches(fours)];
  }

  private allocateScratchRow(): Bitset {
    return (this.scratch[this.scratchInUse++] ??= new Int32Array(this.wordCount));
  }

  private grow(words: number): void {
    const bits = new Int32Array(this.rows.length * words);
    this.rows = this.rows.map((row, index) => {
      bits.set(row, index * words);
      return bits.subarray(index * words, (index + 1) * words);
    });
    this.wordCount = words;
    this.scratch = [];
  }
}

/** Carry-save addition of four bitsets to the two-bit counter (`ones`, `twos`). The overflow goes to `carries`. */
function addFourRows(a: Bitset, b: Bitset, c: Bitset, d: Bitset, ones: Bitset, twos: Bitset, carries: Bitset): void {
  for (let word = 0; word < ones.length; word++) {
    const partialSum = ones[word]! ^ a[word]! ^ b[word]!;
    const first = computeMajority(ones[word]!, a[word]!, b[word]!);
    const second = computeMajority(partialSum, c[word]!, d[word]!);
    const [one, two] = [partialSum ^ c[word]! ^ d[word]!, twos[word]!];
    ones[word] = one;
    twos[word] = two ^ first ^ second;
    carries[word] = computeMajority(two, first, second);
  }
}

function computeMajority(a: number, b: number, c: number): number {
  return (a & b) | ((a ^ b) & c);
}

/** Writes `members & (digit ^ flip)` to `selected`, and returns whether any bit is set. */
function selectByDigit(members: Bitset, digit: Bitset, flip: 0 | -1, selected: Bitset): boolean {
  let any = 0;
  for (let word = 0; word < members.length; word++) any |= selected[word] = members[word]! & (digit[word]! ^ flip);
  return any !== 0;
}

function listSlots(members: Bitset): number[] {
  const slots: number[] = [];
  for (let word = 0; word < members.length; word++) {
    for (let mask = members[word]!; mask !== 0; mask &= mask - 1) slots.push(word * 32 + 31 - Math.clz32(mask & -mask));
  }
  return slots;
}
