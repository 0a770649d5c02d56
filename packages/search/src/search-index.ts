import type { SearchDocument } from './document.ts';
import { Corpus } from './indexes/corpus.ts';
import { ScopedFeedbackIndex } from './ranking/scoped-feedback-index.ts';
import type { FeedbackSample } from './ranking/feedback-index.ts';
import { lintDescription, type LintFinding } from './lint.ts';
import { embedParts, splitQuery } from './query/query-parts.ts';
import { isLatin } from './text/script.ts';
import { SynonymMap, type SynonymGroups } from './query/synonyms.ts';
import { rankByOverlap } from './ranking/overlap.ts';
import { QueryRanker } from './ranking/query-ranker.ts';
import type { QueryEmbedder, SearchFilter, SearchRequest, SearchResult } from './request.ts';
import { findSimilarNames } from './similar-names.ts';

export interface SearchIndexOptions<Item> {
  readonly synonyms?: SynonymGroups;
  /** Breaks ties in the overlap ranker. Defaults to ordering by id. */
  readonly listOrder?: (item: Item, other: Item) => number;
}

const RETRY_IN_ENGLISH = 'Nothing matched well. Descriptions are often in English, so search again in English.';
const MIN_USEFUL_CONFIDENCE = 0.1;

/** Ranks tools, agents or skills for a query, among those that the caller may see. */
export class SearchIndex<Item> {
  private readonly corpus = new Corpus<Item>();
  private readonly listOrder: SearchIndexOptions<Item>['listOrder'];
  private synonyms: SynonymMap;
  private feedback = new ScopedFeedbackIndex();
  /** The number of searches that are waiting for a query embedding. */
  private pendingEmbeddingCount = 0;

  constructor({ synonyms = [], listOrder }: SearchIndexOptions<Item> = {}) {
    this.synonyms = new SynonymMap(synonyms);
    this.listOrder = listOrder;
  }

  get size(): number {
    return this.corpus.entries.size;
  }

  get(id: string): Item | undefined {
    return this.corpus.entries.get(id)?.item;
  }

  /** Adds an item or replaces it. A replaced item loses its vector. */
  set(document: SearchDocument, item: Item, vector?: Float32Array): void {
    this.corpus.set(document, item);
    if (vector) this.setVector(document.id, vector);
  }

  delete(id: string): void {
    this.corpus.delete(id);
  }

  /** Gives an item its unit vector. An unknown id is ignored, since the item may have gone while it was embedded. */
  setVector(id: string, vector: Float32Array): void {
    this.corpus.setVector(id, vector);
  }

  setSynonyms(groups: SynonymGroups): void {
    this.synonyms = new SynonymMap(groups);
  }

  /** Records that a query led to a successful call. The item need not be in the index yet. */
  addFeedback(sample: FeedbackSample): void {
    this.feedback.addSample(sample);
  }

  /** Embeds the feedback samples that have no vector. Each hybrid search starts this in the background. */
  embedFeedback(embedder: QueryEmbedder): Promise<void> {
    return this.feedback.embedSamples(embedder);
  }

  clearFeedback(): void {
    this.feedback = new ScopedFeedbackIndex();
  }

  async search(request: SearchRequest<Item>): Promise<SearchResult<Item>> {
    const { query, ranker, embedder, history } = request;
    if (ranker === 'overlap') return { hits: rankByOverlap(this.corpus, request, this.listOrder), ranker };
    if (query.trim() === '') return { hits: [], ranker: 'keyword' };

    const parts = splitQuery(query, history);
    const feedback = this.feedback.getIndex(request.scope);
    const ranking = new QueryRanker({ corpus: this.corpus, synonyms: this.synonyms, feedback }, request);
    if (embedder && ranker !== 'keyword' && (request.neighbors || this.corpus.vectors.size > 0)) {
      const embedding = embedParts(parts, embedder, this.synonyms).finally(() => this.pendingEmbeddingCount--);
      // The keyword index caches only the last search, so a concurrent search or a second step would waste the
      // prefetch.
      if (this.pendingEmbeddingCount++ === 0 && parts.length === 1) ranking.prefetchKeywordMatches(parts[0]);
      await embedding;
      void this.embedFeedback(embedder);
    }
    const isHybrid = parts[0].vector !== undefined;
    if (isHybrid && request.neighbors) await ranking.fetchNeighbors(parts);
    // Nothing is awaited from here on, so no hit can have been removed meanwhile.
    const hits = ranking.computeHits(parts);
    const isLowConfidence = (hits[0]?.confidence ?? 0) < MIN_USEFUL_CONFIDENCE;
    const hint = isLowConfidence && !isHybrid && !isLatin(parts[0].text) ? RETRY_IN_ENGLISH : undefined;
    return { hits, ranker: isHybrid ? 'hybrid' : 'keyword', hint };
  }

  /** Returns the visible items whose names have the smallest edit distance to `name`. */
  findSimilarNames(name: string, limit: number, filter?: SearchFilter<Item>): Item[] {
    return findSimilarNames(this.corpus, name, limit, filter);
  }

  /** Reports whether the description of item `id` is too short, too generic or nearly identical to another. */
  lint(id: string): LintFinding[] {
    const entry = this.corpus.entries.get(id);
    return entry ? lintDescription(this.corpus, entry) : [];
  }
}
