import { once } from 'node:events';
import type { Logger } from '@toolgate/telemetry';
import { ExponentialBackoff, handleAll, retry } from 'cockatiel';
import type { Embedder } from './embedder.ts';
import type { EmbeddingText } from './embedding-backlog.ts';

export interface StoredVector {
  readonly hash: string;
  readonly vector: Float32Array;
}

/** A service's vector storage, keyed by embedding space and text hash. */
export interface VectorStore {
  /** Returns up to `limit` texts that have no vector in `space`. An empty result ends the run. */
  listMissing(space: string, limit: number): Promise<readonly EmbeddingText[]>;
  save(space: string, vectors: StoredVector[]): Promise<void>;
}

const TEXTS_PER_ROUND = 256;
const indexingRetryPolicy = retry(handleAll, {
  backoff: new ExponentialBackoff({ initialDelay: 500, maxDelay: 10_000 }),
});

/** Embeds the texts that have no vector in a `VectorStore`, in the background and with retries. */
export class BackgroundIndexer {
  private readonly embedder: Embedder;
  private readonly store: VectorStore;
  private readonly logger: Logger;
  private readonly stopController = new AbortController();
  private readonly stopped = once(this.stopController.signal, 'abort');
  private storeCall?: Promise<unknown>;
  private isRunning = false;
  private isRunRequested = false;

  constructor(embedder: Embedder, store: VectorStore, logger: Logger) {
    this.embedder = embedder;
    this.store = store;
    this.logger = logger;
  }

  /** Starts a run, or requests another if one is active. Call it at startup and after each change. */
  wake(): void {
    this.isRunRequested = true;
    if (this.isRunning) return;
    this.isRunning = true;
    // Every step is retried indefinitely, so the promise rejects only after `stop`.
    this.run().catch(() => {});
  }

  /** Resolves when no call to the store is in progress. */
  async stop(): Promise<void> {
    this.stopController.abort();
    await this.storeCall?.catch(() => {});
  }

  private async run(): Promise<void> {
    const { space } = this.embedder;
    await Promise.race([this.embedder.waitUntilLoaded(), this.stopped]);
    while (this.isRunRequested) {
      this.isRunRequested = false;
      const listMissing = await this.callStore(() => this.store.listMissing(space, TEXTS_PER_ROUND));
      const texts = [...new Map(listMissing.map((text) => [text.hash, text])).values()];
      while (texts.length > 0) {
        const vectors = await this.retry(() => this.embedder.embedBatch(texts.map((text) => text.passages)));
        const embedded = texts.splice(0, vectors.length).map(({ hash }, index) => ({ hash, vector: vectors[index]! }));
        await this.callStore(() => this.store.save(space, embedded));
        this.isRunRequested = true;
      }
    }
    this.isRunning = false;
  }

  private callStore<Result>(operation: () => Promise<Result>): Promise<Result> {
    return this.retry(() => {
      const call = operation().catch((error: unknown) => {
        this.logger.warn({ err: error }, 'Could not read or store vectors; retrying');
        throw error;
      });
      return (this.storeCall = call);
    });
  }

  private retry<Result>(step: () => Promise<Result>): Promise<Result> {
    const { signal } = this.stopController;
    return indexingRetryPolicy.dangerouslyUnref().execute(() => {
      signal.throwIfAborted();
      return step();
    }, signal);
  }
}
