import { toSql } from 'pgvector';

/** Encodes `vector` as a query parameter of the Postgres type `vector`. */
export function encodeVector(vector: Float32Array): string {
  return toSql(Array.from(vector))!;
}

/** Returns the sum of `vectors`, normalized to unit length. */
export function computeNormalizedSum(vectors: readonly ArrayLike<number>[]): Float32Array {
  const sum = new Float32Array(vectors[0]?.length ?? 0);
  for (const vector of vectors) for (let index = 0; index < sum.length; index++) sum[index]! += vector[index]!;
  let sumOfSquares = 0;
  for (const value of sum) sumOfSquares += value * value;
  const length = Math.sqrt(sumOfSquares) || 1;
  for (let index = 0; index < sum.length; index++) sum[index]! /= length;
  return sum;
}
