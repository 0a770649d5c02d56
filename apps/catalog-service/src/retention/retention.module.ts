import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { ToolUsageModule } from '../usage/usage.module.ts';
import { CatalogRetentionJob } from './catalog-retention.job.ts';

@Module({
  imports: [ScheduleModule.forRoot(), CatalogCacheModule, ToolIndexingModule, CatalogStorageModule, ToolUsageModule],
  providers: [CatalogRetentionJob],
})
export class CatalogRetentionModule {}
