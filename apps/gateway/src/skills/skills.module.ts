import { Module } from '@nestjs/common';
import { McpSkillsService } from './mcp-skills.service.ts';
import { SkillFilesController } from './skill-files.controller.ts';
import { SkillUploadParser } from './skill-upload.parser.ts';

@Module({
  controllers: [SkillFilesController],
  providers: [McpSkillsService, SkillUploadParser],
  exports: [McpSkillsService],
})
export class SkillsModule {}
