import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Transaction } from '@toolgate/database';
import { listMigrationFiles, type Installation } from './installation.ts';

export interface Table {
  name: string;
  columns: { name: string; type: string }[];
}

/** Lists the tables that Toolgate's migrations create. Other programs' tables in the same database are excluded. */
export async function listTables(tx: Transaction, installation: Installation): Promise<Table[]> {
  const sql = listMigrationFiles(installation)
    .map((file) => readFileSync(join(installation.migrations, file), 'utf8'))
    .join('\n');
  const tableNames = [...sql.matchAll(/(?:CREATE TABLE|RENAME TO) "(\w+)"/g)].map(([, name]) => name);
  return tx.$queryRaw<Table[]>`
    SELECT relname::text AS name,
      json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod)) ORDER BY attnum) AS columns
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relkind = 'r' AND pg_table_is_visible(pg_class.oid) AND relname::text = ANY(${tableNames}::text[])
      AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname`;
}

export async function countAppliedMigrations(tx: Transaction): Promise<number> {
  const [{ count }] = await tx.$queryRaw<[{ count: number }]>`SELECT max(id) AS count FROM migrations`;
  return count;
}
