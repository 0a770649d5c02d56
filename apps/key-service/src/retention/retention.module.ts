import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { AuditModule } from '../audit/audit.module.ts';
import { RateLimitsModule } from '../rate-limits/rate-limits.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { KeyRetentionJob } from './key-retention.job.ts';

@Module({
  imports: [ScheduleModule.forRoot(), KeyStorageModule, AuditModule, RateLimitsModule],
  providers: [KeyRetentionJob],
})
export class KeyRetentionModule {}
