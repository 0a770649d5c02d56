import type { WeightedTerms } from '../query/weighted-terms.ts';
import { getScore, type Candidate } from './candidates.ts';

const MIN_STRONG_COVERAGE = 0.15;
const SHORT_QUERY_TERMS = 4;
/** Short queries, even random ones, are more similar to short names than sentences are, so they need a higher score. */
const MAX_THRESHOLD = { shortQuery: 0.35, longQuery: 0.22 };
/** The highest score of an unrelated item grows with the logarithm of the item count. */
const NOISE_SCORE = { base: 0.22, growth: 0.02 };
const MIN_SIMILARITY = 0.2;

/** Whether `candidate` is a strong enough match. If none is, the search returns no hits. */
export function isStrongMatch(
  candidate: Candidate<unknown>,
  { originalTermCount, indexedTermCount }: WeightedTerms,
  itemCount: number,
): boolean {
  if (candidate.coverage >= MIN_STRONG_COVERAGE) return true;
  if (candidate.similarity === undefined) return candidate.usage > 0 || (indexedTermCount > 0 && candidate.keyword > 0);
  const maxThreshold = originalTermCount <= SHORT_QUERY_TERMS ? MAX_THRESHOLD.shortQuery : MAX_THRESHOLD.longQuery;
  return getScore(candidate) >= Math.min(maxThreshold, NOISE_SCORE.base + NOISE_SCORE.growth * Math.log(itemCount));
}

/** Whether a candidate may be returned alongside a strong match. */
export function isRelated({ keyword, vector, usage, similarity }: Candidate<unknown>): boolean {
  return keyword > 0 || (similarity === undefined ? usage > 0 : vector + usage >= MIN_SIMILARITY);
}
