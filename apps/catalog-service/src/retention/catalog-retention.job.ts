import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval, Timeout } from '@nestjs/schedule';
import { Settings } from '@toolgate/config';
import { getRetentionCutoff } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { ToolVectorService } from '../indexing/tool-vector.service.ts';
import { ServerRepository } from '../storage/server.repository.ts';
import { ToolRepository } from '../storage/tool.repository.ts';
import { FeedbackService } from '../usage/feedback.service.ts';
import { SearchLogRepository } from '../usage/search-log.repository.ts';
import { ToolUsageService } from '../usage/tool-usage.service.ts';
import { ToolUsageRepository } from '../usage/tool-usage.repository.ts';

const INITIAL_DELAY_MS = 60_000;
const INTERVAL_MS = 3_600_000;
const UNUSED_RETENTION_DAYS = 30;

/** Deletes expired records one minute after startup, then hourly and on each config change. */
@Injectable()
export class CatalogRetentionJob implements OnApplicationBootstrap {
  private feedbackReloadedAt = Date.now();

  constructor(
    private readonly searches: SearchLogRepository,
    private readonly usageRepository: ToolUsageRepository,
    private readonly tools: ToolRepository,
    private readonly servers: ServerRepository,
    private readonly vectors: ToolVectorService,
    private readonly usage: ToolUsageService,
    private readonly feedback: FeedbackService,
    private readonly catalog: CatalogCache,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    let { retention_days: period } = this.settings.current.toolgate.search;
    this.settings.onChange(({ toolgate }) => {
      if (toolgate.search.retention_days < period) this.feedbackReloadedAt = 0;
      period = toolgate.search.retention_days;
      void this.runCleanup();
    });
  }

  @Timeout(INITIAL_DELAY_MS)
  runInitialCleanup(): Promise<void> {
    return this.runCleanup();
  }

  @Interval(INTERVAL_MS)
  async runCleanup(): Promise<void> {
    await this.deleteExpired().catch((err: unknown) => this.logger.warn({ err }, 'Could not delete expired records'));
  }

  private async deleteExpired(): Promise<void> {
    const { search, catalog } = this.settings.current.toolgate;
    await this.searches.deleteBefore(getRetentionCutoff(search.retention_days));
    await this.usageRepository.deleteBefore(getRetentionCutoff(search.retention_days));
    await this.usage.load();
    // At most daily, since a reload embeds every feedback sample again.
    if (this.feedbackReloadedAt <= getRetentionCutoff(1).getTime()) {
      this.feedbackReloadedAt = Date.now();
      this.feedback.reloadFeedback();
    }
    await this.tools.deleteChangesBefore(getRetentionCutoff(catalog.history_days));
    await this.servers.deleteRetiredBefore(getRetentionCutoff(UNUSED_RETENTION_DAYS));
    await this.catalog.waitForSync();
    await this.vectors.prune(getRetentionCutoff(UNUSED_RETENTION_DAYS));
  }
}
