/** Logistic regression of correctness on a candidate's softmax probability. The search quality docs give the method. */
const HYBRID = { sharpness: 10, intercept: -2.05, share: 4.3, logShare: 0.35 };
const KEYWORD = { sharpness: 6, intercept: -2.25, share: 4.25, logShare: 0.3 };
/**
 * The score of a virtual "no match" candidate, which keeps the best of several poor matches from getting high
 * confidence.
 */
const NO_MATCH_SCORE = 0.4;

/** Estimates the probability that each candidate is correct. */
export function estimateConfidences(scores: readonly number[], isHybrid: boolean): number[] {
  const coefficients = isHybrid ? HYBRID : KEYWORD;
  const best = Math.max(NO_MATCH_SCORE, ...scores);
  const computeOdds = (score: number): number => Math.exp(coefficients.sharpness * (score - best));
  const total = scores.reduce((sum, score) => sum + computeOdds(score), computeOdds(NO_MATCH_SCORE));
  return scores.map((score) => {
    const share = computeOdds(score) / total;
    return (
      1 /
      (1 + Math.exp(-(coefficients.intercept + coefficients.share * share + coefficients.logShare * Math.log(share))))
    );
  });
}
