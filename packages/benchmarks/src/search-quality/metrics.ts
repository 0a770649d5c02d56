import type { Query } from './sets.ts';

/** Shares from 0 to 1, or NaN where there was nothing to count. */
export type Metrics = Readonly<Record<string, number>>;

export function computeMean(values: readonly (number | boolean)[]): number {
  return values.reduce<number>((sum, value) => sum + Number(value), 0) / values.length;
}

export function hasHitAt(depth: number, { relevant }: Query, found: readonly string[]): boolean {
  return found.slice(0, depth).some((id) => relevant.includes(id));
}

function computeNdcg(depth: number, { relevant }: Query, found: readonly string[]): number {
  const computeGain = (ids: readonly string[]): number =>
    ids.slice(0, depth).reduce((sum, id, index) => sum + (relevant.includes(id) ? 1 / Math.log2(index + 2) : 0), 0);
  return computeGain(found) / computeGain(relevant);
}

/** Asks for five hits and again for ten, since the first five of ten need not be those of five. */
export async function measureAccuracy(
  queries: readonly Query[],
  search: (query: string, topK: number) => Promise<string[]>,
): Promise<Metrics> {
  const five: string[][] = [];
  const ten: string[][] = [];
  for (const { query } of queries) {
    const [first, second] = await Promise.all([search(query, 5), search(query, 10)]);
    five.push(first);
    ten.push(second);
  }
  return {
    'hit@1': computeMean(queries.map((query, index) => hasHitAt(1, query, five[index]!))),
    'hit@5': computeMean(queries.map((query, index) => hasHitAt(5, query, five[index]!))),
    'nDCG@10': computeMean(queries.map((query, index) => computeNdcg(10, query, ten[index]!))),
  };
}
