import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { ToolUsageModule } from '../usage/usage.module.ts';
import { RestSearchService } from './rest-search.service.ts';
import { SearchReportController } from './search-report.controller.ts';
import { SearchReportService } from './search-report.service.ts';
import { SelectionController } from './selection.controller.ts';
import { SelectionService } from './selection.service.ts';
import { ToolRankingService } from './tool-ranking.service.ts';
import { ToolSearchController } from './tool-search.controller.ts';
import { ToolSearchService } from './tool-search.service.ts';

@Module({
  imports: [CatalogCacheModule, ToolIndexingModule, ToolUsageModule, RateLimitModule],
  controllers: [SearchReportController, SelectionController, ToolSearchController],
  providers: [RestSearchService, SearchReportService, SelectionService, ToolRankingService, ToolSearchService],
  exports: [ToolRankingService, ToolSearchService],
})
export class ToolSearchModule {}
