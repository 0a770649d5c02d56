import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Settings } from '@toolgate/config';
import { getRetentionCutoff } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { CountersRepository } from '../rate-limits/counters.repository.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import { CallLogRepository } from '../audit/call-log.repository.ts';
import { ChangeAuditRepository } from '../audit/change-audit.repository.ts';

/** For this long an expired child key is rejected as expired. After that it is deleted and rejected as unknown. */
const EXPIRED_CHILD_RETENTION_MS = 3_600_000;
const RUN_INTERVAL_MS = 60_000;

/** Deletes expired records at startup, every minute, and after each config change. */
@Injectable()
export class KeyRetentionJob implements OnApplicationBootstrap, OnModuleDestroy {
  private activeRun: Promise<void> | undefined;
  private isClosed = false;

  constructor(
    private readonly settings: Settings,
    private readonly transactions: TransactionManager,
    private readonly callLog: CallLogRepository,
    private readonly changeAudit: ChangeAuditRepository,
    private readonly counters: CountersRepository,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.settings.onChange(() => this.startRun());
    this.startRun();
  }

  async onModuleDestroy(): Promise<void> {
    this.isClosed = true;
    await this.activeRun;
  }

  @Interval(RUN_INTERVAL_MS)
  startRun(): void {
    if (this.isClosed) return;
    this.activeRun ??= this.deleteExpired()
      .catch((err: unknown) => this.logger.warn({ err }, 'Could not delete expired records'))
      .finally(() => (this.activeRun = undefined));
  }

  private async deleteExpired(): Promise<void> {
    const { change_retention_days, call_retention_days } = this.settings.current.toolgate.audit;
    await this.changeAudit.deleteBefore(getRetentionCutoff(change_retention_days));
    await this.transactions.repositories.keys.deleteChildrenExpiredBefore(
      new Date(Date.now() - EXPIRED_CHILD_RETENTION_MS),
    );
    await this.counters.deleteIdle();
    const cutoff = getRetentionCutoff(call_retention_days);
    let hasMore = true;
    while (hasMore && !this.isClosed) hasMore = await this.callLog.deleteBatchBefore(cutoff);
  }
}
