import { Module } from '@nestjs/common';
import { ToolIndexService } from './tool-index.service.ts';
import { ToolVectorRepository } from './tool-vector.repository.ts';
import { ToolVectorService } from './tool-vector.service.ts';

@Module({
  providers: [ToolIndexService, ToolVectorRepository, ToolVectorService],
  exports: [ToolIndexService, ToolVectorService],
})
export class ToolIndexingModule {}
