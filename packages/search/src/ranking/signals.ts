import { findLiterals } from '../parameters/literals.ts';
import { computeFilledFraction } from '../parameters/suggest.ts';
import type { Signals } from '../request.ts';
import { getScore, type Candidate } from './candidates.ts';

// In score units, where a good match has about 1. These are small, so that they only break near ties.
const FILLED_PARAMETERS_BONUS = 0.04;
const UNAVAILABLE_PENALTY = 0.2;
const MAX_FAILURE_PENALTY = 0.2;
const TENFOLD_LATENCY_PENALTY = 0.02;
const MAX_COST_PENALTY = 0.02;
const MAX_NOVELTY_BONUS = 0.02;
/** Below this, latency is noise that would reorder equal tools from one search to the next. */
const LATENCY_THRESHOLD_MS = 500;
const DAY_MS = 86_400_000;
const NOVELTY_HALF_LIFE_DAYS = 3;

/** Adjusts each candidate's score for health, cost, age, boost and the required parameters that `query` fills. */
export function applySignals<Item>(
  ranked: readonly Candidate<Item>[],
  query: string,
  getSignals: (item: Item) => Signals,
): void {
  const signals = ranked.map(({ entry }) => getSignals(entry.item));
  const maxCost = Math.max(...signals.map(({ cost = 0 }) => cost));
  const literals = findLiterals(query);
  // Filling parameters costs more than the rest, so it is tried only where it could change the winner.
  const contenderCount = ranked.filter(
    (candidate) => getScore(candidate) > getScore(ranked[0]!) - FILLED_PARAMETERS_BONUS,
  ).length;
  ranked.forEach((candidate, index) => {
    const { available = true, successRate = 1, latencyMs = 0, cost, boost = 1, ageMs, inputSchema } = signals[index]!;
    let change = (boost - 1) * Math.max(0, getScore(candidate));
    if (!available) change -= UNAVAILABLE_PENALTY;
    change -= MAX_FAILURE_PENALTY * (1 - successRate);
    if (latencyMs > LATENCY_THRESHOLD_MS)
      change -= TENFOLD_LATENCY_PENALTY * Math.log10(latencyMs / LATENCY_THRESHOLD_MS);
    if (cost) change -= (MAX_COST_PENALTY * cost) / maxCost;
    if (ageMs !== undefined)
      change += MAX_NOVELTY_BONUS * 2 ** (-Math.floor(Math.max(0, ageMs) / DAY_MS) / NOVELTY_HALF_LIFE_DAYS);
    if (inputSchema && literals.length > 0 && contenderCount > 1 && index < contenderCount) {
      change += FILLED_PARAMETERS_BONUS * computeFilledFraction(query, literals, inputSchema);
    }
    candidate.usage += change;
  });
}
