import type { ImportKind } from '@toolgate/contracts/keys';
import type { Row, Transaction } from '@toolgate/database';

export class ImportRepository {
  constructor(private readonly db: Transaction) {}

  async find(kind: ImportKind, ids: string[]): Promise<Map<string, Row.ImportedRecord>> {
    const rows = await this.db.importedRecord.findMany({ where: { kind, id: { in: ids } } });
    return new Map(rows.map((row) => [row.id, row]));
  }

  async listIds(kind: ImportKind): Promise<string[]> {
    const rows = await this.db.importedRecord.findMany({ where: { kind }, select: { id: true } });
    return rows.map(({ id }) => id);
  }

  async save(kind: ImportKind, repositories: Omit<Row.ImportedRecord, 'kind'>[]): Promise<void> {
    if (repositories.length === 0) return;
    await this.db.importedRecord.deleteMany({ where: { kind, id: { in: repositories.map(({ id }) => id) } } });
    await this.db.importedRecord.createMany({ data: repositories.map((record) => ({ kind, ...record })) });
  }

  async delete(kind: ImportKind, id: string): Promise<void> {
    await this.db.importedRecord.deleteMany({ where: { kind, id } });
  }
}
