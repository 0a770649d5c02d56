import { Injectable } from '@nestjs/common';
import { escapeLike, Database, type Row } from '@toolgate/database';
import type { Period } from './call-log.repository.ts';

export type ChangeFilter = Partial<Pick<Row.AuditEntry, 'action' | 'target' | 'actorKeyId' | 'actorUserId'>>;

@Injectable()
export class ChangeAuditRepository {
  constructor(private readonly database: Database) {}

  list(
    { action = '', ...equalityFilter }: ChangeFilter,
    { since, until }: Period,
    limit: number,
    beforeId?: bigint,
  ): Promise<Row.AuditEntry[]> {
    return this.database.auditEntry.findMany({
      where: {
        ...equalityFilter,
        action: { startsWith: escapeLike(action) },
        at: { gte: since, lt: until },
        id: { lt: beforeId },
      },
      orderBy: { id: 'desc' },
      take: limit,
    });
  }

  async deleteBefore(time: Date): Promise<void> {
    await this.database.auditEntry.deleteMany({ where: { at: { lt: time } } });
  }
}
