import { Module } from '@nestjs/common';
import { RegistryAgentsModule } from '../agents/agents.module.ts';
import { RegistrySkillsModule } from '../skills/skills.module.ts';
import { RegistryStatusController } from './registry-status.controller.ts';

@Module({ imports: [RegistryAgentsModule, RegistrySkillsModule], controllers: [RegistryStatusController] })
export class RegistryStatusModule {}
