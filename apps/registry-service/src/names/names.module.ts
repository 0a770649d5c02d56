import { Module } from '@nestjs/common';
import { RegistryAgentsModule } from '../agents/agents.module.ts';
import { RegistrySkillsModule } from '../skills/skills.module.ts';
import { RegistryNameController } from './registry-name.controller.ts';

@Module({ imports: [RegistryAgentsModule, RegistrySkillsModule], controllers: [RegistryNameController] })
export class RegistryNamesModule {}
