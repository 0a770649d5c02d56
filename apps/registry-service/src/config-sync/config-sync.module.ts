import { Module } from '@nestjs/common';
import { RegistryAgentsModule } from '../agents/agents.module.ts';
import { RegistrySkillsModule } from '../skills/skills.module.ts';
import { RegistryConfigSyncService } from './registry-config-sync.service.ts';

@Module({ imports: [RegistryAgentsModule, RegistrySkillsModule], providers: [RegistryConfigSyncService] })
export class RegistryConfigSyncModule {}
