import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { Database } from '@toolgate/database';
import { openEmbedder } from '@toolgate/embeddings';
import { SearchIndex, normalizeScore } from '@toolgate/search';
import { countSearch, watchIndex, type Logger } from '@toolgate/telemetry';
import { VectorSpace, type Searchable } from '../vectors/vector-space.ts';

export interface RegistrySearchHit<Item> {
  item: Item;
  score: number;
}

const DOCUMENTS_PER_YIELD = 250;

/** Ranks one kind of item: by keywords in memory, fused with vectors in Postgres. */
export class RegistrySearchIndex<Item extends Searchable> {
  private readonly keywordIndex = new SearchIndex<Item>();
  private vectorSpace: VectorSpace | undefined;

  constructor(
    private readonly kind: 'agents' | 'skills',
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  get pendingCount(): number {
    return this.vectorSpace?.pendingCount ?? 0;
  }

  /** `onVectorsEnabled` is called when a config reload enables embeddings. It must add all items again. */
  start(onVectorsEnabled: () => void): void {
    this.configure();
    this.settings.onChange(() => {
      const hadVectors = this.vectorSpace !== undefined;
      try {
        this.configure();
      } catch (err) {
        this.logger.error({ err }, 'Could not open the embedding model');
      }
      if (this.vectorSpace && !hadVectors) onVectorsEnabled();
    });
    watchIndex(this.kind, () => ({
      items: this.keywordIndex.size,
      pendingCount: this.pendingCount,
      fallback: this.vectorSpace !== undefined && this.vectorSpace.embedder.status.state !== 'ready',
    }));
  }

  async add(items: Item[]): Promise<void> {
    for (const [index, item] of items.entries()) {
      this.keywordIndex.set(item.document, item);
      if (index % DOCUMENTS_PER_YIELD === DOCUMENTS_PER_YIELD - 1) await yieldToEventLoop();
    }
    await this.vectorSpace?.add(items);
  }

  async remove(names: string[]): Promise<void> {
    for (const name of names) this.keywordIndex.delete(name);
    await this.vectorSpace?.remove(names);
  }

  /** Only the items in `visible`, which is keyed by name, can be returned. */
  async search(
    visible: ReadonlyMap<string, Item>,
    query: string,
    limit: number,
    rootId?: string,
  ): Promise<RegistrySearchHit<Item>[]> {
    const maxLength = this.settings.current.toolgate.limits.query_characters;
    if (query.length > maxLength) {
      throw new ToolgateError(
        'too_large',
        `The query is over ${maxLength} characters (toolgate.limits.query_characters).`,
      );
    }
    if (visible.size === 0) return [];
    const { hits, ranker } = await this.keywordIndex.search({
      query,
      limit,
      filter: {
        item: ({ document }) => visible.has(document.id),
        ids: visible,
      },
      ranker: this.settings.current.toolgate.search.ranker,
      includeWeakMatches: true,
      embedder: this.vectorSpace?.embedder.forRootKey(rootId),
      neighbors: this.vectorSpace?.createNeighborSource(visible, this.keywordIndex.size),
    });
    countSearch(this.kind, ranker, hits.length);
    return hits.map(({ item, score }) => ({ item, score: normalizeScore(score) }));
  }

  async close(): Promise<void> {
    await this.vectorSpace?.close();
  }

  /** The model is opened when the ranker is first `hybrid`. Changing the model after that requires a restart. */
  private configure(): void {
    const { toolgate, litellm_settings } = this.settings.current;
    this.keywordIndex.setSynonyms(toolgate.search.synonyms);
    if (this.vectorSpace || toolgate.search.ranker !== 'hybrid') return;
    const modelName =
      litellm_settings[this.kind === 'agents' ? 'agent_search_embedding_model' : 'skill_search_embedding_model'];
    const embedder = openEmbedder(this.settings, modelName, this.logger);
    this.vectorSpace = embedder && new VectorSpace(this.kind, embedder, this.database, this.logger);
  }
}
