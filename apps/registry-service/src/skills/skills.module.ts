import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { SkillQueryService } from './skill-query.service.ts';
import { SkillResourceController } from './skill-resource.controller.ts';
import { SkillResourceService } from './skill-resource.service.ts';
import { SkillSyncService } from './skill-sync.service.ts';
import { SkillVersionService } from './skill-version.service.ts';
import { SkillCache } from './skill.cache.ts';
import { SkillController } from './skill.controller.ts';
import { SkillRepository } from './skill.repository.ts';
import { SkillService } from './skill.service.ts';

@Module({
  imports: [RateLimitModule],
  controllers: [SkillController, SkillResourceController],
  providers: [
    SkillCache,
    SkillQueryService,
    SkillRepository,
    SkillResourceService,
    SkillService,
    SkillSyncService,
    SkillVersionService,
  ],
  exports: [SkillCache, SkillSyncService],
})
export class RegistrySkillsModule {}
