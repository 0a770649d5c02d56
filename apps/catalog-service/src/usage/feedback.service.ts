import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, ALL_TAGS } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import type { SearchOperations } from '@toolgate/contracts/catalog';
import { ChangeLog } from '@toolgate/database';
import type { FeedbackSample } from '@toolgate/search';
import type { Caller } from '@toolgate/service-runtime';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { Logger } from '@toolgate/telemetry';
import { ToolIndexService } from '../indexing/tool-index.service.ts';
import { ToolVectorService } from '../indexing/tool-vector.service.ts';
import { LearningScopeService } from './learning-scope.service.ts';
import { FEEDBACK_RECORDED } from './topics.ts';
import { SearchLogRepository } from './search-log.repository.ts';
import { SearchSettingsRepository, type SearchSettings } from './search-settings.repository.ts';
import { ToolUsageService } from './tool-usage.service.ts';
import { ToolUsageRepository } from './tool-usage.repository.ts';

const TAG = 'search-settings';

type SettingsResponse = ResponseOf<typeof SearchOperations.settings>;

/** Keeps the index's synonyms and feedback samples in sync with the settings and the search log. */
@Injectable()
export class FeedbackService {
  isEnabled = false;
  private storedSettings: SearchSettings | undefined;
  private receivedChangeCount = 1;
  private appliedChangeCount = 0;
  private applying: Promise<void> | undefined;
  /** The settings that the feedback index was built from. It is rebuilt only when they change. */
  private feedbackCacheKey: string | undefined;

  constructor(
    private readonly index: ToolIndexService,
    private readonly vectors: ToolVectorService,
    private readonly usage: ToolUsageService,
    private readonly scopes: LearningScopeService,
    private readonly usageRepository: ToolUsageRepository,
    private readonly searches: SearchLogRepository,
    private readonly stored: SearchSettingsRepository,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly logger: Logger,
    bus: Bus,
    feeds: ChangeFeedRegistry,
  ) {
    bus.subscribe(FEEDBACK_RECORDED, (samples) => void this.addSamples(samples));
    settings.onChange(() => this.handleChange());
    feeds.get('catalog').onChange((tags) => {
      if (tags === ALL_TAGS || tags.includes(TAG)) this.handleChange();
    });
  }

  get isSynced(): boolean {
    return this.appliedChangeCount === this.receivedChangeCount;
  }

  async waitForSync(): Promise<void> {
    const needed = this.receivedChangeCount;
    while (this.appliedChangeCount < needed) {
      await (this.applying ??= this.apply().finally(() => (this.applying = undefined)));
    }
  }

  /** Rebuilds the feedback index, for example after expired searches were deleted. */
  reloadFeedback(): void {
    this.feedbackCacheKey = undefined;
    this.handleChange();
  }

  async read(): Promise<SettingsResponse> {
    await this.waitForSync();
    return { learning: this.isEnabled, synonyms: this.storedSettings?.synonyms ?? [] };
  }

  async configure(caller: Caller, changes: RequestOf<typeof SearchOperations.configure>): Promise<SettingsResponse> {
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.stored.write(tx, changes);
      const detail = { learning: changes.learning, synonyms: changes.synonyms?.length };
      recordChange({ tags: [TAG], audit: { action: 'search.configure', target: 'search', detail } });
    });
    return this.read();
  }

  async reset(caller: Caller): Promise<void> {
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.stored.write(tx, { resetAt: new Date() });
      await this.usageRepository.clear(tx);
      recordChange({ tags: [TAG], audit: { action: 'search.reset', target: 'search' } });
    });
    await this.waitForSync();
  }

  private handleChange(): void {
    this.receivedChangeCount++;
    this.index.version++;
    this.waitForSync().catch((err: unknown) =>
      this.logger.debug({ err }, 'Could not load the search settings; the next search retries'),
    );
  }

  private async apply(): Promise<void> {
    const receivedCount = this.receivedChangeCount;
    const { synonyms, learning } = this.settings.current.toolgate.search;
    const stored = await this.stored.read();
    this.index.searchIndex.setSynonyms([...synonyms, ...stored.synonyms]);
    this.storedSettings = stored;
    this.isEnabled = learning && stored.learning;
    const cacheKey = JSON.stringify([this.isEnabled, this.scopes.isShared, stored.resetAt]);
    if (cacheKey !== this.feedbackCacheKey) {
      await this.usage.load();
      const samples = this.isEnabled
        ? await this.searches.listFeedbackSamples(stored.resetAt, this.scopes.isShared)
        : [];
      this.index.searchIndex.clearFeedback();
      await this.addSamples(samples);
      this.feedbackCacheKey = cacheKey;
    }
    this.index.version++;
    this.appliedChangeCount = receivedCount;
  }

  private async addSamples(samples: Required<FeedbackSample>[]): Promise<void> {
    if (!this.isEnabled) return;
    const { index, vectors } = this;
    await forEachYielding(samples, (sample) =>
      index.searchIndex.addFeedback({ ...sample, scope: this.scopes.resolveScope(sample.scope) }),
    );
    index.version++;
    if (vectors.embedder) void index.searchIndex.embedFeedback(vectors.embedder).then(() => index.version++);
  }
}
