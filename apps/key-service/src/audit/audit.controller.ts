import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { AuditOperations, CallLogOperations } from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { AuditService } from './audit.service.ts';

@Controller()
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @Handles(CallLogOperations.record)
  async record(
    _: unknown,
    { calls }: RequestOf<typeof CallLogOperations.record>,
  ): Promise<ResponseOf<typeof CallLogOperations.record>> {
    await this.audit.record(calls);
    return {};
  }

  @Handles(AuditOperations.changes)
  listChanges(
    _: unknown,
    request: RequestOf<typeof AuditOperations.changes>,
  ): Promise<ResponseOf<typeof AuditOperations.changes>> {
    return this.audit.listChanges(request);
  }

  @Handles(AuditOperations.calls)
  listCalls(
    caller: Caller,
    request: RequestOf<typeof AuditOperations.calls>,
  ): Promise<ResponseOf<typeof AuditOperations.calls>> {
    return this.audit.listCalls(caller, request);
  }

  @Handles(AuditOperations.statistics)
  getStatistics(
    caller: Caller,
    request: RequestOf<typeof AuditOperations.statistics>,
  ): Promise<ResponseOf<typeof AuditOperations.statistics>> {
    return this.audit.getStatistics(caller, request);
  }
}
