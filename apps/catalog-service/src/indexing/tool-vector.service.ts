import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Deployment, Settings } from '@toolgate/config';
import {
  BackgroundIndexer,
  createEmbeddingText,
  EmbeddingBacklog,
  openEmbedder,
  type Embedder,
  type EmbeddingText,
  type StoredVector,
} from '@toolgate/embeddings';
import { splitIntoChunks } from '@toolgate/service-runtime/event-loop';
import { Logger } from '@toolgate/telemetry';
import { ToolVectorRepository } from './tool-vector.repository.ts';

const LOAD_BATCH_SIZE = 200;
const CLAIM_BATCH_SIZE = 64;
const RETRY_DELAY_MS = 1_000;

/**
 * Supplies a vector for each indexed tool: from the database if its text was embedded before, else by embedding it in
 * the background.
 */
@Injectable()
export class ToolVectorService implements BeforeApplicationShutdown {
  private activeEmbedder: Embedder | undefined;
  private indexer: BackgroundIndexer | undefined;
  private readonly hashes = new Map<string, string>();
  /** Each backlog hash is in `unchecked` until it has been looked up in the database, and then in `unembedded`. */
  private readonly unchecked = new Set<string>();
  private readonly unembedded = new Set<string>();
  private readonly backlog = new EmbeddingBacklog((hash) => {
    this.unchecked.delete(hash);
    this.unembedded.delete(hash);
  });
  private listener: (id: string, vector: Float32Array) => void = () => {};
  private isLoading = false;
  private stopped = false;

  constructor(
    private readonly vectors: ToolVectorRepository,
    private readonly settings: Settings,
    private readonly deployment: Deployment,
    private readonly logger: Logger,
  ) {
    this.openEmbedderIfNeeded();
    settings.onChange(() => this.openEmbedderIfNeeded());
  }

  get embedder(): Embedder | undefined {
    return this.activeEmbedder;
  }

  get pendingCount(): number {
    return this.activeEmbedder ? this.backlog.size : 0;
  }

  onVector(listener: (id: string, vector: Float32Array) => void): void {
    this.listener = listener;
  }

  enqueueEmbedding(id: string, passages: string[]): void {
    const text = createEmbeddingText(passages);
    this.hashes.set(id, text.hash);
    if (this.backlog.add(id, text)) this.unchecked.add(text.hash);
  }

  removeDocument(id: string): void {
    this.hashes.delete(id);
    this.backlog.delete(id);
  }

  wake(): void {
    if (!this.activeEmbedder || this.isLoading || this.stopped) return;
    this.isLoading = true;
    this.loadStored(this.activeEmbedder.space).catch((err: unknown) => {
      if (!this.stopped) this.logger.warn({ err }, 'Could not read the stored vectors; retrying');
      this.wakeLater();
    });
  }

  /** Deletes the vectors of texts and models that no replica has served since `time`. */
  async prune(time: Date): Promise<void> {
    if (!this.activeEmbedder) return;
    for (const hashes of splitIntoChunks([...this.hashes.values()], 2_000)) {
      await this.vectors.markUsed(this.activeEmbedder.space, hashes);
    }
    await this.vectors.deleteUnusedSince(time);
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopped = true;
    await this.indexer?.stop();
    await this.activeEmbedder?.close();
  }

  private openEmbedderIfNeeded(): void {
    const { toolgate, litellm_settings } = this.settings.current;
    if (this.activeEmbedder || toolgate.search.ranker !== 'hybrid') return;
    this.activeEmbedder = openEmbedder(this.settings, litellm_settings.mcp_tool_search.embedding_model, this.logger);
    if (!this.activeEmbedder) return;
    const store = {
      listMissing: (space: string, limit: number) => this.claim(space, limit),
      save: async (space: string, vectors: StoredVector[]) => {
        await this.vectors.save(space, vectors);
        this.publishVectors(vectors);
      },
    };
    this.indexer = new BackgroundIndexer(this.activeEmbedder, store, this.logger);
    this.wake();
  }

  private async loadStored(space: string): Promise<void> {
    try {
      while (this.unchecked.size > 0 && !this.stopped) {
        const hashes = this.unchecked.values().take(LOAD_BATCH_SIZE).toArray();
        this.publishVectors(await this.vectors.load(space, hashes));
        for (const hash of hashes) if (this.unchecked.delete(hash)) this.unembedded.add(hash);
        if (this.unembedded.size > 0) this.indexer?.wake();
      }
    } finally {
      this.isLoading = false;
    }
  }

  private async claim(space: string, limit: number): Promise<EmbeddingText[]> {
    while (this.unembedded.size > 0) {
      const size = this.deployment.clustered ? Math.min(limit, CLAIM_BATCH_SIZE) : limit;
      const hashes = this.unembedded.values().take(size).toArray();
      const claimed = this.deployment.clustered ? await this.vectors.claim(space, hashes) : new Set(hashes);
      const claimedElsewhere = hashes.filter((hash) => !claimed.has(hash) && this.unembedded.delete(hash));
      for (const hash of claimedElsewhere) this.unchecked.add(hash);
      if (claimedElsewhere.length > 0) this.wakeLater();
      const texts = [...claimed].flatMap((hash) => this.backlog.getText(hash) ?? []);
      if (texts.length > 0) return texts;
    }
    return [];
  }

  private publishVectors(vectors: StoredVector[]): void {
    for (const { hash, vector } of vectors) {
      for (const id of this.backlog.complete(hash)) this.listener(id, vector);
    }
  }

  private wakeLater(): void {
    setTimeout(() => this.wake(), RETRY_DELAY_MS).unref();
  }
}
