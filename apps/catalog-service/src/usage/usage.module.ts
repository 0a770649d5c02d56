import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { CallObserver } from './call.observer.ts';
import { FeedbackService } from './feedback.service.ts';
import { LearningScopeService } from './learning-scope.service.ts';
import { SearchLogRepository } from './search-log.repository.ts';
import { SearchLogService } from './search-log.service.ts';
import { SearchSettingsRepository } from './search-settings.repository.ts';
import { ToolUsageController } from './tool-usage.controller.ts';
import { ToolUsageRepository } from './tool-usage.repository.ts';
import { ToolUsageService } from './tool-usage.service.ts';

@Module({
  imports: [CatalogCacheModule, ToolIndexingModule],
  controllers: [ToolUsageController],
  providers: [
    CallObserver,
    FeedbackService,
    LearningScopeService,
    SearchLogRepository,
    SearchLogService,
    SearchSettingsRepository,
    ToolUsageRepository,
    ToolUsageService,
  ],
  exports: [
    FeedbackService,
    LearningScopeService,
    SearchLogRepository,
    SearchLogService,
    ToolUsageRepository,
    ToolUsageService,
  ],
})
export class ToolUsageModule {}
