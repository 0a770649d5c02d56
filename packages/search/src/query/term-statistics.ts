import type { KeywordIndex } from '../indexes/keyword-index.ts';
import { BUILT_IN_SYNONYMS } from './synonyms.ts';

/** The weight of each kind of expansion, relative to the original term. */
const WEIGHT = { prefix: 0.35, synonym: 0.4, typo: 0.6 };
const TERM_CACHE_SIZE = 20_000;

/** A query term's IDF in an index, and the indexed terms that it expands to. */
export interface TermStatistics {
  readonly idf: number;
  readonly isIndexed: boolean;
  readonly expansions: readonly (readonly [term: string, share: number])[];
}

/** Cached per index version, since most query terms recur. */
const cachesByIndex = new WeakMap<KeywordIndex, { version: number; byTerm: Map<string, TermStatistics> }>();

export function getTermStatistics(term: string, index: KeywordIndex): TermStatistics {
  let cache = cachesByIndex.get(index);
  if (cache?.version !== index.version || cache.byTerm.size >= TERM_CACHE_SIZE) {
    cachesByIndex.set(index, (cache = { version: index.version, byTerm: new Map() }));
  }
  let statistics = cache.byTerm.get(term);
  if (!statistics) cache.byTerm.set(term, (statistics = computeTermStatistics(term, index)));
  return statistics;
}

function computeTermStatistics(term: string, index: KeywordIndex): TermStatistics {
  const idf = index.getIdf(term);
  const isIndexed = index.getDocumentFrequency(term) > 0;
  // Scale by the IDF ratio, so that a rare expansion never outweighs the original term.
  const weighTerms = (others: readonly string[], weight: number): [string, number][] =>
    others.map((other) => [other, weight * Math.min(1, idf / index.getIdf(other))]);
  const expansions = [
    ...weighTerms(index.vocabulary.findPrefixMatches(term), WEIGHT.prefix),
    ...weighTerms(BUILT_IN_SYNONYMS.get(term) ?? [], WEIGHT.synonym),
    ...weighTerms(isIndexed ? [] : index.vocabulary.findCorrections(term), WEIGHT.typo),
  ];
  return { idf, isIndexed, expansions };
}
