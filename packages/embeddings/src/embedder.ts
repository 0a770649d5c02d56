import { setTimeout as sleep } from 'node:timers/promises';
import { copyString } from '@toolgate/json';
import type { Logger } from '@toolgate/telemetry';
import { bulkhead, ExponentialBackoff, noJitterGenerator, type BulkheadPolicy } from 'cockatiel';
import { LRUCache } from 'lru-cache';
import { ModelUnloadedError, InputTooLargeError, type EmbeddingModel, type ModelTraits } from './model.ts';

export interface EmbedderStatus {
  readonly state: 'loading' | 'ready' | 'failed';
  readonly problem?: string;
}

type QueryEmbedder = Pick<Embedder, 'multilingual' | 'unrelatedSimilarity' | 'embedQueries'>;

const QUERY_CACHE_BYTES = 16 * 1024 * 1024;
/**
 * Divided equally among the root keys with pending queries. A query over its key's share is ranked by keywords only.
 */
const MAX_PENDING_QUERIES = 256;
/** Further queries wait in the root key's own queue, so that they do not delay other root keys. */
const MAX_RUNNING_QUERIES_PER_ROOT_KEY = 16;
/** After a model failure, queries skip the model for this long. */
const FAILURE_COOLDOWN_MS = 2_000;
const RELOAD_BACKOFF = new ExponentialBackoff({ initialDelay: 2_000, maxDelay: 300_000, generator: noJitterGenerator });

/** An embedding model that loads in the background and never fails a search. */
export class Embedder {
  readonly name: string;
  private readonly model: EmbeddingModel;
  private readonly logger: Logger;
  private readonly closeController = new AbortController();
  private readonly queryCache = new LRUCache<string, Float32Array>({
    maxSize: QUERY_CACHE_BYTES,
    sizeCalculation: (vector, text) => vector.byteLength + 2 * text.length,
  });
  private readonly queuesByRootId = new Map<string, { policy: BulkheadPolicy; pendingCount: number }>();
  private currentStatus: EmbedderStatus = { state: 'loading' };
  private traits?: ModelTraits;
  private loading: Promise<void>;
  private cooldownEndsAt = 0;
  private referenceCount = 1;

  constructor(name: string, model: EmbeddingModel, logger: Logger) {
    this.name = name;
    this.model = model;
    this.logger = logger;
    this.loading = this.load();
  }

  /**
   * Identifies the embedding space. It is stored with each vector, since vectors of different spaces are not
   * comparable.
   */
  get space(): string {
    return this.model.space;
  }

  get status(): EmbedderStatus {
    return this.currentStatus;
  }

  get multilingual(): boolean {
    return this.traits?.multilingual ?? false;
  }

  get unrelatedSimilarity(): number {
    return this.traits?.unrelatedSimilarity ?? 0;
  }

  /** Resolves when the model has loaded or the embedder is closed. */
  waitUntilLoaded(): Promise<void> {
    return this.loading;
  }

  /** The same model, with queries counted towards the share of `rootId`. */
  forRootKey(rootId: string | undefined): QueryEmbedder {
    const { multilingual, unrelatedSimilarity } = this;
    return { multilingual, unrelatedSimilarity, embedQueries: (texts) => this.embedQueries(texts, rootId) };
  }

  /** Returns unit vectors, or undefined if the model is unavailable or `rootId` has too many pending queries. */
  async embedQueries(texts: readonly string[], rootId = ''): Promise<Float32Array[] | undefined> {
    const vectors = texts.map((text) => this.queryCache.get(text));
    const uncachedTexts = texts.filter((_, index) => !vectors[index]);
    if (uncachedTexts.length === 0) return vectors as Float32Array[];
    const queue = this.queuesByRootId.get(rootId) ?? {
      policy: bulkhead(MAX_RUNNING_QUERIES_PER_ROOT_KEY, MAX_PENDING_QUERIES),
      pendingCount: 0,
    };
    const share = MAX_PENDING_QUERIES / Math.max(1, this.queuesByRootId.size);
    if (queue.pendingCount >= share) return undefined;
    this.queuesByRootId.set(rootId, queue);
    queue.pendingCount++;
    const embedded = await queue.policy
      .execute(async () =>
        this.traits && Date.now() >= this.cooldownEndsAt
          ? this.trackStatus(this.model.embedQueries(uncachedTexts), true)
          : undefined,
      )
      .catch(() => undefined);
    if (--queue.pendingCount === 0) this.queuesByRootId.delete(rootId);
    embedded?.forEach((vector, index) => this.queryCache.set(copyString(uncachedTexts[index]!), vector));
    return embedded && vectors.map((vector) => vector ?? embedded.shift()!);
  }

  /** Embeds at most `batchSize` documents from the start of `documents`. */
  embedBatch(documents: readonly (readonly string[])[]): Promise<Float32Array[]> {
    return this.trackStatus(this.model.embedDocuments(documents.slice(0, this.model.batchSize)));
  }

  /** Increments the reference count, which `close` decrements. Returns undefined if the embedder is already closed. */
  share(): Embedder | undefined {
    if (this.referenceCount === 0) return undefined;
    this.referenceCount++;
    return this;
  }

  async close(): Promise<void> {
    if (--this.referenceCount > 0) return;
    this.closeController.abort();
    await this.loading;
    await this.model.close();
  }

  private async load(): Promise<void> {
    const { signal } = this.closeController;
    // A retry policy's delay cannot be aborted, and `close` waits for this loop.
    for (let backoff = RELOAD_BACKOFF.next(); !signal.aborted; backoff = backoff.next(undefined)) {
      try {
        this.traits = await this.model.load(signal);
        return this.markReady();
      } catch (error) {
        this.markFailed(error as Error);
        await sleep(backoff.duration, undefined, { signal }).catch(() => {});
      }
    }
  }

  private async trackStatus(work: Promise<Float32Array[]>, isQuery = false): Promise<Float32Array[]> {
    try {
      const vectors = await work;
      this.markReady();
      return vectors;
    } catch (error) {
      // An oversized query must not start a cooldown for other callers.
      if (!isQuery || !(error instanceof InputTooLargeError)) this.markFailed(error as Error);
      if (error instanceof ModelUnloadedError && this.traits) {
        this.traits = undefined;
        this.loading = this.load();
      }
      throw error;
    }
  }

  private markReady(): void {
    if (this.currentStatus.state === 'ready') return;
    this.logger.info(`The embedding model ${this.name} is ready`);
    this.currentStatus = { state: 'ready' };
    this.cooldownEndsAt = 0;
  }

  private markFailed(error: Error): void {
    if (this.closeController.signal.aborted) return;
    const problem = error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
    if (this.currentStatus.state !== 'failed') {
      this.logger.warn(`The embedding model ${this.name} is unavailable, so search ranks by keywords. ${problem}`);
    }
    this.currentStatus = { state: 'failed', problem };
    this.cooldownEndsAt = Date.now() + FAILURE_COOLDOWN_MS;
  }
}
