import type { KeywordIndex } from '../indexes/keyword-index.ts';
import { tokenize } from '../text/terms.ts';
import { getTermStatistics } from './term-statistics.ts';
import { CREATE_INTENT, type SynonymMap } from './synonyms.ts';

/** The weight of each kind of term, relative to an ordinary query term. */
const WEIGHT = {
  number: 0.3,
  generic: 0.4,
  repeat: 0.5,
  implied: 0.6,
  synonym: 0.9,
  context: 0.35,
};
const MAX_TERMS = 200;
const DIGITS = /^\d+$/;
/** Terms that are common in all queries. A small catalog's IDF would not downweight them. */
const GENERIC = new Set(
  tokenize(
    `able available based best certain different get give good help including know like look need new one possible provide
    related specific tell thing try use using various want way well not no more most all other information`,
  ),
);

export interface WeightedTerms {
  readonly weights: ReadonlyMap<string, number>;
  /** The weighted IDF sum of the original query terms, which bounds the keyword score. */
  readonly idfSum: number;
  /** The number of original query terms, then the number of those terms and their synonyms that are indexed. */
  readonly originalTermCount: number;
  readonly indexedTermCount: number;
}

/** Weights the terms of `text`. Numbers are usually arguments and weigh less, and each repetition adds less. */
export function weighOriginalTerms(text: string): Map<string, number> {
  const weights = new Map<string, number>();
  for (const term of tokenize(text)) {
    const weight = DIGITS.test(term) ? WEIGHT.number : GENERIC.has(term) ? WEIGHT.generic : 1;
    const before = weights.get(term);
    if (before) weights.set(term, before + (WEIGHT.repeat * weight * weight) / before);
    else if (weights.size < MAX_TERMS) weights.set(term, weight);
  }
  return weights;
}

export function sumIdf(weights: ReadonlyMap<string, number>, index: KeywordIndex): number {
  let idfSum = 0;
  for (const [term, weight] of weights) idfSum += weight * index.getIdf(term);
  return idfSum;
}

/** Weights the terms of `text` and expands them with synonyms, prefix matches, typo corrections and `context`. */
export function expandQueryTerms(
  text: string,
  context: string,
  synonyms: SynonymMap,
  index: KeywordIndex,
): WeightedTerms {
  const originalTerms = weighOriginalTerms(text);
  const weights = new Map(originalTerms);
  const addExpansion = (term: string, weight: number): void => {
    if (!originalTerms.has(term) && weight > (weights.get(term) ?? 0)) weights.set(term, weight);
  };
  let indexedTermCount = 0;
  let idfSum = 0;
  for (const [term, weight] of originalTerms) {
    const { idf, isIndexed, expansions } = getTermStatistics(term, index);
    for (const [other, share] of expansions) addExpansion(other, weight * share);
    idfSum += weight * idf;
    if (isIndexed) indexedTermCount++;
  }
  if (CREATE_INTENT.test(text)) for (const term of tokenize('create')) addExpansion(term, WEIGHT.implied);
  for (const term of tokenize(synonyms.findSynonyms(text).join(' '))) {
    addExpansion(term, WEIGHT.synonym);
    if (index.getDocumentFrequency(term) > 0) indexedTermCount++;
  }
  if (context) {
    const contextTerms = weighOriginalTerms(context);
    // Limit the total weight of a long conversation relative to the query.
    const share = WEIGHT.context * Math.min(1, (3 * originalTerms.size) / contextTerms.size);
    for (const [term, weight] of contextTerms) addExpansion(term, share * weight);
  }
  return { weights, idfSum, originalTermCount: originalTerms.size, indexedTermCount };
}
