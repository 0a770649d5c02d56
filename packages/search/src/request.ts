export type Ranker = 'hybrid' | 'keyword' | 'overlap';

export type GroupFilterResult = boolean | 'whole';

/** Must be immutable if it is a small fraction of the corpus, since its mask is cached by object identity. */
export interface IdList {
  readonly size: number;
  keys(): Iterable<string>;
  /** Set for a single-use list, whose mask is not cached. */
  readonly isTransient?: boolean;
}

/** The access filter. It applies before truncation to `limit`, and only to items that would be in the top k. */
export interface SearchFilter<Item> {
  /** Called at most once per search and group. `whole` means that all its items are allowed, so `item` is skipped. */
  group?(group: string): GroupFilterResult;
  item?(item: Item): boolean;
  /** A superset of the allowed ids. A small list avoids most calls to `item`. */
  readonly ids?: IdList;
}

/** The part of an embedding model that ranking needs. */
export interface QueryEmbedder {
  readonly multilingual: boolean;
  /** The cosine similarity that the model gives texts with nothing in common. */
  readonly unrelatedSimilarity: number;
  /** Resolves to unit vectors, or to undefined while the model is unavailable. */
  embedQueries(texts: readonly string[]): Promise<Float32Array[] | undefined>;
}

export interface Neighbor {
  readonly id: string;
  readonly similarity: number;
}

/**
 * Searches an external vector store. Returns the `limit` nearest visible items, plus those of `alsoIds` that have a
 * vector, each with its cosine similarity.
 */
export type NeighborSource = (
  vector: Float32Array,
  limit: number,
  extraIds: readonly string[],
) => Promise<readonly Neighbor[]>;

/** Non-text ranking signals of an item. */
export interface Signals {
  readonly available?: boolean;
  /** From 0 to 1. Omit it until enough calls have been sampled. */
  readonly successRate?: number;
  readonly latencyMs?: number;
  /** In any unit: it is compared with that of the other candidates. */
  readonly cost?: number;
  /** Multiplies the score. */
  readonly boost?: number;
  /** How long ago the item first appeared. */
  readonly ageMs?: number;
  /** To judge how well the query fills the required parameters. */
  readonly inputSchema?: object;
}

export interface SearchRequest<Item> {
  readonly query: string;
  readonly limit: number;
  /** Defaults to `hybrid`, which falls back to `keyword` if `embedder` is absent or unavailable. */
  readonly ranker?: Ranker;
  readonly filter?: SearchFilter<Item>;
  /** Only the samples that have this `scope` apply. */
  readonly scope?: string;
  readonly embedder?: QueryEmbedder;
  readonly neighbors?: NeighborSource;
  /** Drops hits whose cosine similarity is known and lower. */
  readonly minSimilarity?: number;
  /** Recent turns of the conversation, oldest first. */
  readonly history?: readonly string[];
  /** Returns the nearest items even if none reaches the relevance threshold. */
  readonly includeWeakMatches?: boolean;
  /** Called for candidates only. */
  readonly signals?: (item: Item) => Signals;
  /** The probability, from 0 to 1, that the last hit is replaced by a random runner-up. */
  readonly explore?: number;
}

export interface SearchHit<Item> {
  readonly id: string;
  readonly item: Item;
  /** The sum of the contributions. It orders one search's hits and means nothing across searches. */
  readonly score: number;
  readonly contributions: { readonly keyword: number; readonly vector: number; readonly usage: number };
  /** The estimated probability that this hit is correct. */
  readonly confidence: number;
  /** Cosine similarity, if vectors were used. */
  readonly similarity?: number;
  /** The query is one of the item's names. */
  readonly exact: boolean;
}

export interface SearchResult<Item> {
  readonly hits: SearchHit<Item>[];
  /** The ranker that was actually used. */
  readonly ranker: Ranker;
  /** Advice for the model that searched. */
  readonly hint?: string;
}
