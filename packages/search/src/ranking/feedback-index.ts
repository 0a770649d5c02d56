import { Corpus } from '../indexes/corpus.ts';
import { computeDotProduct } from '../indexes/dot-product.ts';
import { canEmbed, normalizeQuery, type QueryPart } from '../query/query-parts.ts';
import { sumIdf, weighOriginalTerms } from '../query/weighted-terms.ts';
import { retrieveCandidates, rescaleSimilarity, getScore, type Candidate } from './candidates.ts';
import type { QueryEmbedder } from '../request.ts';
import { findLargest } from '../find-largest.ts';

/** A search that led to a successful call. */
export interface FeedbackSample {
  /** It influences only the searches that have this `scope`. */
  readonly scope?: string;
  /** The unit of votes and quotas. */
  readonly keyId: string;
  /** The item that was called. */
  readonly id: string;
  readonly query: string;
}

/** Sample ids, oldest first, by `keyId`. */
type IdsByKey = Map<string, Set<string>>;

const VOTE_WEIGHT = 0.65;
/** A good match scores about 1, so one key's vote can break a near tie but cannot overturn a clear winner. */
const MAX_VOTE = 0.3;
const MAX_SIMILAR_SAMPLES = 16;
const DEFAULT_NOVELTY = 0.6;
const MAX_SAMPLES_PER_ITEM = 64;
const MAX_SAMPLES_PER_KEY_AND_ITEM = 8;
export const MAX_FEEDBACK_SAMPLES_PER_KEY = 2_500;
const MAX_QUERY_LENGTH = 500;
const EMBEDDING_BATCH_SIZE = 4;

function addId(idsByKey: IdsByKey, keyId: string, sampleId: string): Set<string> {
  const ids = (idsByKey.get(keyId) ?? new Set<string>()).add(sampleId);
  idsByKey.set(keyId, ids);
  return ids;
}

/**
 * Indexes past queries by the item that was then called, and boosts that item for similar queries. The item's own
 * document is unchanged, so an item without history loses only to one with a very similar past query.
 */
export class FeedbackIndex {
  private readonly samples = new Corpus<FeedbackSample>();
  private readonly idsByKey: IdsByKey = new Map();
  private readonly idsByItem = new Map<string, IdsByKey>();
  private readonly unembedded = new Set<string>();
  readonly scope: string;

  constructor(scope: string) {
    this.scope = scope;
  }

  get size(): number {
    return this.samples.entries.size;
  }

  get isEmpty(): boolean {
    return this.samples.entries.size === 0;
  }

  addSample({ keyId, id, query }: FeedbackSample): void {
    const sample = { keyId, id, query: normalizeQuery(query).slice(0, MAX_QUERY_LENGTH) };
    // A repeated query has the same id, so it adds no weight.
    const sampleId = JSON.stringify([id, keyId, sample.query]);
    this.deleteSample(sampleId);
    this.samples.set({ id: sampleId, group: id, name: '', description: sample.query }, sample);
    this.unembedded.add(sampleId);
    const itemIds = this.idsByItem.get(id) ?? new Map<string, Set<string>>();
    this.idsByItem.set(id, itemIds);
    const ownItemIds = addId(itemIds, keyId, sampleId);
    const ownIds = addId(this.idsByKey, keyId, sampleId);
    if (ownItemIds.size > MAX_SAMPLES_PER_KEY_AND_ITEM) this.deleteOldestSample(ownItemIds);
    if (ownIds.size > MAX_FEEDBACK_SAMPLES_PER_KEY) this.deleteOldestSample(ownIds);
    const itemCount = itemIds.values().reduce((count, ids) => count + ids.size, 0);
    if (itemCount > MAX_SAMPLES_PER_ITEM) this.deleteOldestSample(findLargest(itemIds.values()));
  }

  /** Removes the oldest sample of the key that has the most. */
  evictSample(): void {
    this.deleteOldestSample(findLargest(this.idsByKey.values()));
  }

  get hasUnembeddedSamples(): boolean {
    return this.unembedded.size > 0;
  }

  /** Embeds a few samples that lack a vector, so that live queries are not delayed. False if the embedder failed. */
  async embedBatch(embedder: QueryEmbedder): Promise<boolean> {
    const ids = [...this.unembedded.values().take(EMBEDDING_BATCH_SIZE)];
    const embeddable = ids
      .map((id) => this.samples.entries.get(id)!)
      .filter(({ item }) => canEmbed(embedder, item.query));
    const vectors = await embedder.embedQueries(embeddable.map(({ item }) => item.query));
    if (!vectors) return false;
    embeddable.forEach(({ document }, index) => this.samples.setVector(document.id, vectors[index]!));
    for (const id of ids) this.unembedded.delete(id);
    return true;
  }

  /** Returns the past queries most similar to `part`, grouped by item id. */
  findSimilarSamples(
    part: QueryPart,
    isVisible: (id: string) => boolean,
    unrelatedSimilarity: number,
  ): Map<string, Candidate<FeedbackSample>[]> {
    const weights = weighOriginalTerms(part.text);
    const similar = retrieveCandidates(this.samples, {
      part: { text: part.text, context: '', vector: part.vector },
      terms: { weights, idfSum: sumIdf(weights, this.samples.keywords) },
      filter: this.samples.createSlotFilter({ group: isVisible }),
      poolSize: MAX_SIMILAR_SAMPLES,
      unrelatedSimilarity,
      extraSlots: [],
    });
    return Map.groupBy(similar, ({ entry }) => entry.item.id);
  }

  /**
   * Returns an item's score bonus from `samples`. Each counts by how much better it matches the query than the item's
   * own text (`ownScore`), scaled by its distance from `ownVector`. Each key has one capped vote, and each further
   * vote is halved.
   */
  computeBonus(
    samples: readonly Candidate<FeedbackSample>[],
    ownScore: number,
    ownVector: Float32Array | undefined,
    unrelatedSimilarity: number,
  ): number {
    const byKey = new Map<string, number>();
    for (const sample of samples) {
      const { slot, item } = sample.entry;
      const vector = ownVector && this.samples.vectors.get(slot);
      const novelty =
        vector && vector.length === ownVector.length
          ? 1 - rescaleSimilarity(computeDotProduct(vector, ownVector), unrelatedSimilarity)
          : DEFAULT_NOVELTY;
      const strength = VOTE_WEIGHT * novelty * (getScore(sample) - Math.max(0, ownScore) / 2);
      byKey.set(item.keyId, Math.min(MAX_VOTE, Math.max(strength, byKey.get(item.keyId) ?? 0)));
    }
    return [...byKey.values()]
      .sort((one, other) => other - one)
      .reduce((sum, strength, rank) => sum + strength / 2 ** rank, 0);
  }

  private deleteOldestSample(ids: Set<string>): void {
    this.deleteSample(ids.values().next().value!);
  }

  private deleteSample(sampleId: string): void {
    const sample = this.samples.entries.get(sampleId)?.item;
    if (!sample) return;
    this.samples.delete(sampleId);
    this.unembedded.delete(sampleId);
    const itemIds = this.idsByItem.get(sample.id)!;
    for (const idsByKey of [this.idsByKey, itemIds]) {
      const ids = idsByKey.get(sample.keyId)!;
      ids.delete(sampleId);
      if (ids.size === 0) idsByKey.delete(sample.keyId);
    }
    if (itemIds.size === 0) this.idsByItem.delete(sample.id);
  }
}
