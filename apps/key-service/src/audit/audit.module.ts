import { Module } from '@nestjs/common';
import { AuditController } from './audit.controller.ts';
import { AuditService } from './audit.service.ts';
import { CallLogRepository } from './call-log.repository.ts';
import { ChangeAuditRepository } from './change-audit.repository.ts';

@Module({
  controllers: [AuditController],
  providers: [AuditService, CallLogRepository, ChangeAuditRepository],
  exports: [CallLogRepository, ChangeAuditRepository],
})
export class AuditModule {}
