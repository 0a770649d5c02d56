import { Module } from '@nestjs/common';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { UpstreamListingModule } from '../upstreams/upstreams.module.ts';
import { CallerListCache } from './caller-list.cache.ts';
import { CatalogViewService } from './catalog-view.service.ts';
import { CatalogCache } from './catalog.cache.ts';

@Module({
  imports: [ToolIndexingModule, CatalogStorageModule, UpstreamListingModule],
  providers: [CallerListCache, CatalogViewService, CatalogCache],
  exports: [CallerListCache, CatalogCache, CatalogViewService],
})
export class CatalogCacheModule {}
