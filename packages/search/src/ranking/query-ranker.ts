import type { SlotFilter } from '../indexes/top-k-collector.ts';
import type { Corpus } from '../indexes/corpus.ts';
import type { FeedbackIndex } from './feedback-index.ts';
import type { QueryPart } from '../query/query-parts.ts';
import type { SynonymMap } from '../query/synonyms.ts';
import { expandQueryTerms, type WeightedTerms } from '../query/weighted-terms.ts';
import type { SearchHit, SearchRequest } from '../request.ts';
import { compareCandidates, retrieveCandidates, getScore, type Candidate } from './candidates.ts';
import { estimateConfidences } from './confidence.ts';
import { isStrongMatch, isRelated } from './relevance.ts';
import { applySignals } from './signals.ts';

const KEYWORD_POOL_SIZE = 10;
const HYBRID_POOL_SIZE = 20;
const EXACT_CONFIDENCE = 0.99;
/** How far an item's score moves towards its score for the step that it fits best. */
const STEP_WEIGHT = 0.4;
/** A step reserves a result position only if its best candidate has at least this score. */
const MIN_STEP_SCORE = 0.45;

export interface RankingInputs<Item> {
  readonly corpus: Corpus<Item>;
  readonly synonyms: SynonymMap;
  readonly feedback: FeedbackIndex;
}

/** One search by keywords, and by vectors where the query's parts have them. */
export class QueryRanker<Item> {
  private readonly inputs: RankingInputs<Item>;
  private readonly request: SearchRequest<Item>;
  private readonly terms = new Map<QueryPart, WeightedTerms>();
  private filter: SlotFilter;
  private version: number;

  constructor(inputs: RankingInputs<Item>, request: SearchRequest<Item>) {
    this.inputs = inputs;
    this.request = request;
    this.filter = inputs.corpus.createSlotFilter(request.filter);
    this.version = inputs.corpus.keywords.version;
  }

  /** Runs the keyword search for `part` while its embedding is being computed. */
  prefetchKeywordMatches(part: QueryPart): void {
    this.inputs.corpus.keywords.search(this.getTerms(part).weights, this.getPoolSize(true), this.filter);
  }

  /** Queries the external vector store for each part's neighbors and for the similarity of every keyword candidate. */
  async fetchNeighbors(parts: readonly QueryPart[]): Promise<void> {
    const { corpus } = this.inputs;
    this.syncWithCorpus();
    await Promise.all(
      parts.map(async (part) => {
        const poolSize = this.getPoolSize(true);
        const slots = corpus.keywords.search(this.getTerms(part).weights, poolSize, this.filter);
        const ids = slots.map((slot) => corpus.getEntry(slot).document.id);
        const neighbours = await this.request.neighbors!(part.vector!, poolSize, ids);
        part.similarities = new Map(neighbours.map(({ id, similarity }) => [id, similarity]));
      }),
    );
  }

  computeHits([whole, ...steps]: readonly [QueryPart, ...QueryPart[]]): SearchHit<Item>[] {
    this.syncWithCorpus();
    const exactSlots = this.findExactMatches();
    const byStep = steps.map((step) => this.rankPart(step, [], []).slice(0, this.request.limit));
    const ranked = this.rankPart(whole, exactSlots, byStep.flat());
    const confidences = estimateConfidences(ranked.map(getScore), whole.vector !== undefined);
    const nameBonus = exactSlots.length > 0 ? 1 + getScore(ranked[0]!) - getScore(ranked.at(-1)!) : 0;
    const hits = ranked.map(({ entry, similarity, keyword: matched, vector, usage }, index): SearchHit<Item> => {
      const exact = exactSlots.includes(entry.slot);
      const keyword = exact ? matched + nameBonus : matched;
      const confidence = exact ? EXACT_CONFIDENCE / exactSlots.length : confidences[index]! / (exactSlots.length + 1);
      const score = keyword + vector + usage;
      return {
        id: entry.document.id,
        item: entry.item,
        score,
        contributions: { keyword, vector, usage },
        confidence,
        similarity,
        exact,
      };
    });
    if (exactSlots.length > 0) hits.sort((hit, other) => +other.exact - +hit.exact);
    const winners = byStep.flatMap(([best]) =>
      best && getScore(best) >= MIN_STEP_SCORE ? [best.entry.document.id] : [],
    );
    return this.truncateHits(hits, winners);
  }

  /** Recomputes the filter and term weights if the corpus changed during an `await`. */
  private syncWithCorpus(): void {
    const { corpus } = this.inputs;
    if (this.version === corpus.keywords.version) return;
    this.version = corpus.keywords.version;
    this.filter = corpus.createSlotFilter(this.request.filter);
    this.terms.clear();
  }

  /** Returns the visible items whose name equals the query. A verbatim alias such as `math-add` takes precedence. */
  private findExactMatches(): number[] {
    const { corpus } = this.inputs;
    const name = this.request.query.trim();
    const slots = corpus.findSlotsByName(name).filter((slot) => this.filter.isAllowed(slot));
    const verbatim = slots.filter((slot) => corpus.getEntry(slot).document.aliases?.includes(name));
    return verbatim.length > 0 ? verbatim : slots;
  }

  private rankPart(
    part: QueryPart,
    exactSlots: readonly number[],
    stepCandidates: readonly Candidate<Item>[],
  ): Candidate<Item>[] {
    const { minSimilarity, includeWeakMatches: keepWeak, signals } = this.request;
    const terms = this.getTerms(part);
    const candidates = this.retrieveWithFeedback(part, terms, [
      ...exactSlots,
      ...stepCandidates.map(({ entry }) => entry.slot),
    ]);
    for (const stepCandidate of stepCandidates) {
      const candidate = candidates.find(({ entry }) => entry === stepCandidate.entry)!;
      if (getScore(stepCandidate) <= getScore(candidate)) continue;
      candidate.keyword += STEP_WEIGHT * (stepCandidate.keyword - candidate.keyword);
      candidate.vector += STEP_WEIGHT * (stepCandidate.vector - candidate.vector);
    }
    // A pool that is not full contains every visible item, so the threshold is not raised for the corpus size.
    const itemCount = candidates.length < HYBRID_POOL_SIZE ? 1 : this.inputs.corpus.entries.size;
    const hasStrongMatch =
      stepCandidates.length > 0 || candidates.some((candidate) => isStrongMatch(candidate, terms, itemCount));
    const shouldKeep = (candidate: Candidate<Item>): boolean =>
      (keepWeak || (hasStrongMatch && isRelated(candidate))) &&
      (!minSimilarity || (candidate.similarity ?? 1) >= minSimilarity);
    const ranked = candidates
      .filter((candidate) => shouldKeep(candidate) || exactSlots.includes(candidate.entry.slot))
      .sort(compareCandidates);
    if (!signals) return ranked;
    applySignals(ranked, this.request.query, signals);
    return ranked.sort(compareCandidates);
  }

  /** Retrieves the candidates for `part` from the corpus and from similar past queries. */
  private retrieveWithFeedback(part: QueryPart, terms: WeightedTerms, extraSlots: number[]): Candidate<Item>[] {
    const { corpus, feedback } = this.inputs;
    const slotFilter = this.filter;
    const unrelatedSimilarity = this.request.embedder?.unrelatedSimilarity ?? 0;
    const poolSize = this.getPoolSize(part.vector !== undefined);
    const retrieval = { part, terms, filter: slotFilter, poolSize, unrelatedSimilarity, extraSlots };
    if (feedback.isEmpty) return retrieveCandidates(corpus, retrieval);

    const getSlot = (id: string): number => corpus.entries.get(id)!.slot;
    const similarSamples = feedback.findSimilarSamples(
      part,
      (id) => corpus.entries.has(id) && slotFilter.isAllowed(getSlot(id)),
      unrelatedSimilarity,
    );
    extraSlots.push(...similarSamples.keys().map(getSlot));
    const candidates = retrieveCandidates(corpus, retrieval);
    for (const candidate of candidates) {
      const { document, slot } = candidate.entry;
      const samples = similarSamples.get(document.id);
      if (samples)
        candidate.usage = feedback.computeBonus(
          samples,
          getScore(candidate),
          corpus.vectors.get(slot),
          unrelatedSimilarity,
        );
    }
    return candidates;
  }

  /**
   * Truncates `hits` to `limit`, reserving positions for each step's best hit and, when exploring, a random runner-up.
   */
  private truncateHits(hits: SearchHit<Item>[], stepWinners: readonly string[]): SearchHit<Item>[] {
    const { limit, explore = 0 } = this.request;
    if (hits.length <= limit) return hits;
    const explores = explore > 0 && Math.random() < explore;
    if (stepWinners.length === 0 && !explores) return hits.slice(0, limit);
    const winners = stepWinners.flatMap((id) => hits.filter((hit) => hit.id === id));
    const chosen = new Set(winners.length > 1 && limit > 1 ? winners : [hits[0]!, ...winners]).add(hits[0]!);
    if (explores) chosen.add(hits[limit + Math.floor(Math.random() * (hits.length - limit))]!);
    const kept = new Set(chosen.union(new Set(hits)).values().take(limit));
    return hits.filter((hit) => kept.has(hit));
  }

  private getTerms(part: QueryPart): WeightedTerms {
    const { synonyms, corpus } = this.inputs;
    const terms = this.terms.get(part) ?? expandQueryTerms(part.text, part.context, synonyms, corpus.keywords);
    this.terms.set(part, terms);
    return terms;
  }

  private getPoolSize(isHybrid: boolean): number {
    return Math.max(this.request.limit + 1, isHybrid ? HYBRID_POOL_SIZE : KEYWORD_POOL_SIZE);
  }
}
