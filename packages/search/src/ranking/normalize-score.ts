/** Maps `score` monotonically to [0, 1], since clients treat it as a cosine similarity. Low scores barely change. */
export function normalizeScore(score: number): number {
  return Number(Math.tanh(Math.max(0, score)).toFixed(4));
}
