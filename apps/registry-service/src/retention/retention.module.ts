import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { RegistryAgentsModule } from '../agents/agents.module.ts';
import { StoredResponsesModule } from '../responses/responses.module.ts';
import { RegistryRetentionJob } from './registry-retention.job.ts';

@Module({
  imports: [ScheduleModule.forRoot(), RegistryAgentsModule, StoredResponsesModule],
  providers: [RegistryRetentionJob],
})
export class RegistryRetentionModule {}
