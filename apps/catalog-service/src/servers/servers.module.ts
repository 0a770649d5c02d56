import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { CatalogSyncModule } from '../sync/sync.module.ts';
import { CatalogToolsModule } from '../tools/tools.module.ts';
import { UpstreamListingModule } from '../upstreams/upstreams.module.ts';
import { RestrictionValidator } from './restriction.validator.ts';
import { ServerReadService } from './server-read.service.ts';
import { ServerWriteService } from './server-write.service.ts';
import { ServersController } from './servers.controller.ts';

@Module({
  imports: [CatalogCacheModule, CatalogStorageModule, CatalogSyncModule, CatalogToolsModule, UpstreamListingModule],
  controllers: [ServersController],
  providers: [RestrictionValidator, ServerReadService, ServerWriteService],
})
export class ServersModule {}
