import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { ToolIndexingModule } from '../indexing/indexing.module.ts';
import { ToolSearchModule } from '../search/search.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { CatalogSyncModule } from '../sync/sync.module.ts';
import { ToolUsageModule } from '../usage/usage.module.ts';
import { BrowseController } from './browse.controller.ts';
import { BrowseService } from './browse.service.ts';
import { CurationService } from './curation.service.ts';
import { DescriptionLintService } from './description-lint.service.ts';
import { ToolListingController } from './tool-listing.controller.ts';
import { ToolListingService } from './tool-listing.service.ts';
import { ToolOwnershipService } from './tool-ownership.service.ts';

@Module({
  imports: [
    CatalogCacheModule,
    ToolIndexingModule,
    ToolSearchModule,
    CatalogStorageModule,
    CatalogSyncModule,
    ToolUsageModule,
    RateLimitModule,
  ],
  controllers: [BrowseController, ToolListingController],
  providers: [BrowseService, CurationService, DescriptionLintService, ToolListingService, ToolOwnershipService],
  exports: [DescriptionLintService, ToolOwnershipService],
})
export class CatalogToolsModule {}
