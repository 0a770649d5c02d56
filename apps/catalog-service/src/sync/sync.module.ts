import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { UpstreamListingModule } from '../upstreams/upstreams.module.ts';
import { CatalogBootstrapService } from './catalog-bootstrap.service.ts';
import { RefreshRepository } from './refresh.repository.ts';
import { RefreshScheduler } from './refresh.scheduler.ts';
import { ServerConfigSyncService } from './server-config-sync.service.ts';
import { ServerRefreshService } from './server-refresh.service.ts';
import { ToolListWriter } from './tool-list.writer.ts';

@Module({
  imports: [CatalogCacheModule, CatalogStorageModule, UpstreamListingModule],
  providers: [
    CatalogBootstrapService,
    RefreshRepository,
    RefreshScheduler,
    ServerConfigSyncService,
    ServerRefreshService,
    ToolListWriter,
  ],
  exports: [RefreshScheduler],
})
export class CatalogSyncModule {}
