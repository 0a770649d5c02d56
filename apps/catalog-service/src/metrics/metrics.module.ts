import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { ToolSearchModule } from '../search/search.module.ts';
import { CatalogMetricsService } from './catalog-metrics.service.ts';

@Module({
  imports: [CatalogCacheModule, ToolIndexingModule, ToolSearchModule],
  providers: [CatalogMetricsService],
})
export class CatalogMetricsModule {}
