export interface ModelTraits {
  readonly multilingual: boolean;
  /** The model's typical cosine similarity for unrelated texts. */
  readonly unrelatedSimilarity: number;
}

/** A source of vectors: a local model or an endpoint. */
export interface EmbeddingModel {
  /** Names the vector space. Vectors of different spaces are never compared. */
  readonly space: string;
  /** How many documents `embedDocuments` takes at once. It may shrink after a failure. */
  readonly batchSize: number;
  /** Makes the model ready. Called again after a failure. */
  load(signal: AbortSignal): Promise<ModelTraits>;
  embedQueries(texts: readonly string[]): Promise<Float32Array[]>;
  /** One unit vector for each list of passages. */
  embedDocuments(documents: readonly (readonly string[])[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** The model worker exited, so the model must be loaded again. */
export class ModelUnloadedError extends Error {}

/** The model rejected the number or length of the inputs. */
export class InputTooLargeError extends Error {}
