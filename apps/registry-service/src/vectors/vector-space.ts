import type { Database } from '@toolgate/database';
import {
  BackgroundIndexer,
  createEmbeddingText,
  EmbeddingBacklog,
  type Embedder,
  type EmbeddingText,
  type StoredVector,
} from '@toolgate/embeddings';
import { getPassages, type NeighborSource, type SearchDocument } from '@toolgate/search';
import type { Logger } from '@toolgate/telemetry';
import { findNearestVisible } from './nearest-neighbors.ts';
import { RegistryVectorRepository } from './registry-vector.repository.ts';

export interface Searchable {
  /** `document.id` is the item's unique name, so that equal scores are ordered identically in every deployment. */
  document: SearchDocument;
  /** The root key that created the item. The embedding backlog alternates between root keys. */
  rootId?: string | null;
}

/** Embeds, stores and searches the vectors of either agents or skills, for one embedding model. */
export class VectorSpace {
  private readonly vectors: RegistryVectorRepository;
  private readonly indexer: BackgroundIndexer;
  private readonly backlog = new EmbeddingBacklog();
  private hasDeletedOtherModels = false;

  constructor(
    kind: 'agents' | 'skills',
    readonly embedder: Embedder,
    database: Database,
    private readonly logger: Logger,
  ) {
    this.vectors = new RegistryVectorRepository(database, kind, embedder.space);
    this.indexer = new BackgroundIndexer(
      embedder,
      { listMissing: (_space, limit) => this.getNextBatch(limit), save: (_space, vectors) => this.save(vectors) },
      logger,
    );
  }

  get pendingCount(): number {
    return this.backlog.size;
  }

  async add(items: Searchable[]): Promise<void> {
    for (const { document, rootId } of items) {
      this.backlog.add(document.id, createEmbeddingText(getPassages(document)), rootId);
    }
    await this.dequeueStored(items.map(({ document }) => document.id));
    this.indexer.wake();
  }

  async remove(ids: string[]): Promise<void> {
    for (const id of ids) this.backlog.delete(id);
    if (ids.length > 0) await this.vectors.delete(ids);
  }

  /** A failed vector query returns no neighbors, so that the search falls back to keywords. */
  createNeighborSource(visible: ReadonlyMap<string, unknown>, totalCount: number): NeighborSource {
    return async (vector, limit, extraIds) => {
      try {
        return await findNearestVisible(this.vectors, { vector, limit, extraIds }, visible, totalCount);
      } catch (err) {
        this.logger.warn({ err }, 'Could not search the stored vectors');
        return [];
      }
    };
  }

  async close(): Promise<void> {
    await this.indexer.stop();
    await this.embedder.close();
  }

  /** Removes from the backlog those `ids` that an earlier process or another replica has already embedded. */
  private async dequeueStored(ids: string[]): Promise<void> {
    for (const { item, hash } of await this.vectors.listTextHashes(ids)) this.backlog.delete(item, hash);
  }

  private async getNextBatch(limit: number): Promise<EmbeddingText[]> {
    while (this.backlog.size > 0) {
      const documents = this.backlog.peek(limit);
      await this.dequeueStored(documents.map(({ id }) => id));
      const texts = documents.flatMap(({ text }) => this.backlog.getText(text.hash) ?? []);
      if (texts.length > 0) return texts;
    }
    if (!this.hasDeletedOtherModels) {
      await this.vectors.deleteOtherModels();
      this.hasDeletedOtherModels = true;
    }
    return [];
  }

  private async save(vectors: StoredVector[]): Promise<void> {
    const rows = vectors.flatMap(({ hash, vector }) =>
      this.backlog.listIds(hash).map((item) => ({ item, hash, vector })),
    );
    await this.vectors.save(rows);
    for (const { item, hash } of rows) this.backlog.delete(item, hash);
  }
}
