import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { CatalogSyncModule } from '../sync/sync.module.ts';
import { RoutingController } from './routing.controller.ts';
import { RoutingService } from './routing.service.ts';

@Module({
  imports: [CatalogCacheModule, CatalogSyncModule],
  controllers: [RoutingController],
  providers: [RoutingService],
})
export class CatalogRoutingModule {}
