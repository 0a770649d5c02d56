import type { SlotFilter } from '../indexes/top-k-collector.ts';
import type { Corpus, Entry } from '../indexes/corpus.ts';
import { computeDotProduct } from '../indexes/dot-product.ts';
import type { QueryPart } from '../query/query-parts.ts';
import { isLatin } from '../text/script.ts';
import type { WeightedTerms } from '../query/weighted-terms.ts';

/** Scores are in units of similarity. Keywords count for more where there is no vector to go by. */
const KEYWORD_WEIGHT = { withVector: 0.35, withoutVector: 0.9, acrossScripts: 0.1 };
/** The weight of a perfect title match, relative to the keyword score. */
const TITLE_WEIGHT = 0.5;
/** The cap on the similarity that is estimated from keywords for an item with no vector yet. */
const MAX_ESTIMATED_SIMILARITY = 0.7;

export interface Candidate<Item> {
  readonly entry: Entry<Item>;
  /** Cosine similarity, as the model gives it. */
  readonly similarity: number | undefined;
  /** The share of the highest possible keyword score. */
  readonly coverage: number;
  keyword: number;
  vector: number;
  usage: number;
}

export interface RetrievalRequest {
  readonly part: QueryPart;
  readonly terms: Pick<WeightedTerms, 'weights' | 'idfSum'>;
  readonly filter: SlotFilter;
  readonly poolSize: number;
  readonly unrelatedSimilarity: number;
  /** Slots to score even if neither index returns them. */
  readonly extraSlots: readonly number[];
}

export function getScore({ keyword, vector, usage }: Candidate<unknown>): number {
  return keyword + vector + usage;
}

export function compareCandidates(candidate: Candidate<unknown>, other: Candidate<unknown>): number {
  return getScore(other) - getScore(candidate) || (candidate.entry.document.id < other.entry.document.id ? -1 : 1);
}

/** Puts a similarity on a scale where unrelated texts are at 0, whatever the model. */
export function rescaleSimilarity(similarity: number, unrelated: number): number {
  return (similarity - unrelated) / (1 - unrelated);
}

function getKeywordWeight(part: QueryPart, { nonLatinShare }: Corpus<unknown>): number {
  const { withoutVector, withVector, acrossScripts } = KEYWORD_WEIGHT;
  if (!part.vector) return withoutVector;
  // In a mostly English catalog, the few items in the query's own script would otherwise win on any shared word.
  return isLatin(part.text) ? withVector : acrossScripts + (withVector - acrossScripts) * nonLatinShare;
}

/**
 * Returns how closely the title matches the query, from 0 to 1. BM25 does not penalize terms missing from the query,
 * so it cannot distinguish "Get an order" from "Get the refunds of an order".
 */
function scoreTitleMatch(
  { titleTerms }: Entry<unknown>,
  { weights, idfSum }: RetrievalRequest['terms'],
  { keywords }: Corpus<unknown>,
): number {
  let sharedIdfSum = 0;
  let titleIdfSum = 0;
  for (const term of titleTerms) {
    const idf = keywords.getIdf(term);
    titleIdfSum += idf;
    sharedIdfSum += idf * Math.min(1, weights.get(term) ?? 0);
  }
  return sharedIdfSum === 0 ? 0 : (sharedIdfSum / titleIdfSum) ** 2 * Math.min(1, sharedIdfSum / idfSum);
}

/**
 * Returns the union of the top keyword and vector matches, each with both scores. Scores are not normalized by the
 * best match, which would inflate a weak one.
 */
export function retrieveCandidates<Item>(corpus: Corpus<Item>, retrieval: RetrievalRequest): Candidate<Item>[] {
  const { part, terms, filter, poolSize, unrelatedSimilarity, extraSlots } = retrieval;
  const isComparable = part.vector?.length === corpus.vectors.dimensions;
  const slots = new Set(corpus.keywords.search(terms.weights, poolSize, filter));
  for (const slot of extraSlots) slots.add(slot);
  if (part.similarities) {
    for (const id of part.similarities.keys()) {
      const slot = corpus.entries.get(id)?.slot;
      if (slot !== undefined && filter.isAllowed(slot)) slots.add(slot);
    }
  } else if (isComparable) for (const slot of corpus.vectors.search(part.vector!, poolSize, filter)) slots.add(slot);

  const idfSum = terms.idfSum || 1;
  const keywordWeight = getKeywordWeight(part, corpus);
  const scale = keywordWeight / Math.sqrt(idfSum);
  const candidates = [...slots].map((slot): Candidate<Item> => {
    const entry = corpus.getEntry(slot);
    const itemVector = isComparable && corpus.vectors.get(slot);
    const similarity = itemVector
      ? computeDotProduct(part.vector!, itemVector)
      : part.similarities?.get(entry.document.id);
    const matched = corpus.keywords.getScore(slot);
    const vector = similarity === undefined ? 0 : rescaleSimilarity(similarity, unrelatedSimilarity);
    const keyword = matched * scale + TITLE_WEIGHT * keywordWeight * scoreTitleMatch(entry, terms, corpus);
    return { entry, similarity, coverage: Math.min(1, matched / idfSum), keyword, vector, usage: 0 };
  });
  if (part.vector) {
    // Estimate the similarity of an item with no vector yet from its keyword score.
    for (const candidate of candidates) {
      if (candidate.similarity === undefined)
        candidate.keyword += Math.min(MAX_ESTIMATED_SIMILARITY, candidate.keyword + candidate.coverage);
    }
  }
  return candidates;
}
