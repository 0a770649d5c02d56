import { Module } from '@nestjs/common';
import { RegistryAgentsModule } from './agents/agents.module.ts';
import { RegistryConfigSyncModule } from './config-sync/config-sync.module.ts';
import { RegistryNamesModule } from './names/names.module.ts';
import { StoredResponsesModule } from './responses/responses.module.ts';
import { RegistryRetentionModule } from './retention/retention.module.ts';
import { RegistrySkillsModule } from './skills/skills.module.ts';
import { RegistryStatusModule } from './status/status.module.ts';

@Module({
  imports: [
    RegistryAgentsModule,
    RegistrySkillsModule,
    StoredResponsesModule,
    RegistryNamesModule,
    RegistryStatusModule,
    RegistryConfigSyncModule,
    RegistryRetentionModule,
  ],
})
export class RegistryServiceModule {}
