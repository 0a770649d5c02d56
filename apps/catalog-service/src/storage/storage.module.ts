import { Module } from '@nestjs/common';
import { ServerRepository } from './server.repository.ts';
import { ToolRepository } from './tool.repository.ts';

@Module({
  providers: [ServerRepository, ToolRepository],
  exports: [ServerRepository, ToolRepository],
})
export class CatalogStorageModule {}
