import { Module } from '@nestjs/common';
import { CatalogCacheModule } from '../cache/cache.module.ts';
import { CatalogStorageModule } from '../storage/storage.module.ts';
import { CatalogToolsModule } from '../tools/tools.module.ts';
import { HttpToolsController } from './http-tools.controller.ts';
import { HttpToolsService } from './http-tools.service.ts';

@Module({
  imports: [CatalogCacheModule, CatalogStorageModule, CatalogToolsModule],
  controllers: [HttpToolsController],
  providers: [HttpToolsService],
})
export class HttpToolsModule {}
