import type { Readable } from 'node:stream';
import { SetupError } from '@toolgate/config';
import type { Transaction } from '@toolgate/database';
import { escapeIdentifier as quote } from 'pg';
import { readBackup, SECRET_CHECK, VERSION, type Header, type Page } from './format.ts';
import { COPY_TIMEOUT_MS, listMigrationFiles, withDatabase, type Installation } from './installation.ts';
import { countAppliedMigrations, listTables, type Table } from './tables.ts';

/** The migrations fill these, so they have rows in a new database too. */
const SEEDED_TABLES = ['change_feeds', 'compatibility'];

interface ImportOptions {
  /** Discard what the database holds. */
  replace?: boolean;
  /** Continue although the backup's credentials cannot be decrypted. */
  withoutSecret?: boolean;
}

function assertCompatibleHeader(header: Header, installation: Installation, { withoutSecret }: ImportOptions): void {
  if (header.version > VERSION || header.migrations > listMigrationFiles(installation).length) {
    throw new SetupError(
      `Toolgate ${header.release} made this backup, and this is ${installation.release}. Upgrade first.`,
    );
  }
  if (withoutSecret || installation.encryption.decrypt(SECRET_CHECK, header.secretCheck) !== undefined) return;
  throw new SetupError(
    "The backup's stored credentials are encrypted with a secret that this install lacks. Give the source's secret as " +
      'TOOLGATE_SECRET, or among TOOLGATE_PREVIOUS_SECRETS, here and to every service. It is in the .secrets file ' +
      "beside the backup, or else is the source's TOOLGATE_SECRET, LITELLM_SALT_KEY or master key. " +
      'If it is lost, pass --without-secret and enter those credentials again.',
  );
}

async function assertTablesEmpty(tx: Transaction, tables: Table[]): Promise<void> {
  for (const { name } of tables.filter((table) => !SEEDED_TABLES.includes(table.name))) {
    const rows = await tx.$queryRawUnsafe<unknown[]>(`SELECT 1 FROM ${quote(name)} LIMIT 1`);
    if (rows.length > 0)
      throw new SetupError(`The database already holds data, in ${name}. Pass --replace to discard it.`);
  }
}

/** Lets rows arrive in any order. The returned function restores the foreign keys, which validates every row. */
async function dropForeignKeys(tx: Transaction, tables: Table[]): Promise<() => Promise<void>> {
  const keys = await tx.$queryRaw<{ owner: string; name: string; definition: string }[]>`
    SELECT conrelid::regclass::text AS owner, conname::text AS name, pg_get_constraintdef(oid) AS definition
    FROM pg_constraint WHERE contype = 'f' AND conrelid::regclass::text = ANY(${tables.map(({ name }) => name)}::text[])`;
  for (const { owner, name } of keys) await tx.$executeRawUnsafe(`ALTER TABLE ${owner} DROP CONSTRAINT ${quote(name)}`);
  return async () => {
    for (const { owner, name, definition } of keys) {
      await tx.$executeRawUnsafe(`ALTER TABLE ${owner} ADD CONSTRAINT ${quote(name)} ${definition}`);
    }
  };
}

function insertPage(tx: Transaction, tables: Table[], { table, columns, rows }: Page): Promise<number> {
  const tableColumns = tables.find(({ name }) => name === table)?.columns;
  const values = columns.map((column, index) => {
    const type = tableColumns?.find(({ name }) => name === column)?.type;
    if (!type)
      throw new SetupError(`The database has no column ${JSON.stringify(`${table}.${column}`)} for the backup.`);
    return `(row ->> ${index})::${type}`;
  });
  return tx.$executeRawUnsafe(
    `INSERT INTO ${quote(table)} (${columns.map(quote).join()}) SELECT ${values.join()} FROM jsonb_array_elements($1::text::jsonb) AS row`,
    JSON.stringify(rows),
  );
}

async function replaceRows(
  tx: Transaction,
  tables: Table[],
  header: Header,
  pages: AsyncIterable<Page>,
): Promise<number> {
  const [{ head }] = await tx.$queryRaw<[{ head: bigint }]>`SELECT max(head) AS head FROM change_feeds`;
  const restoreForeignKeys = await dropForeignKeys(tx, tables);
  await tx.$executeRawUnsafe(`TRUNCATE ${tables.map(({ name }) => quote(name)).join()}`);
  let count = 0;
  for await (const page of pages) count += await insertPage(tx, tables, page);
  await restoreForeignKeys();
  for (const { name, value } of header.sequences) {
    await tx.$executeRaw`SELECT setval(${quote(name)}::text::regclass,
      greatest(${value}::text::bigint, pg_sequence_last_value(${quote(name)}::text::regclass)))`;
  }
  // A gap in each change log makes any service that is still running invalidate its caches.
  await tx.$executeRaw`UPDATE change_feeds SET head = greatest(head, ${head}) + 1`;
  return count;
}

/**
 * Loads a backup in one transaction and returns the number of rows. The rows are inserted into the schema of the
 * backup's release, and the remaining migrations are applied afterward.
 */
export async function importBackup(
  installation: Installation,
  source: Readable,
  options: ImportOptions = {},
): Promise<number> {
  const { header, pages } = await readBackup(source);
  assertCompatibleHeader(header, installation, options);
  const count = await withDatabase(installation, header.migrations, (database) =>
    database.$transaction(
      async (tx) => {
        if ((await countAppliedMigrations(tx)) > header.migrations) {
          throw new SetupError(
            `The database has later tables than this backup from Toolgate ${header.release}. Import into a new one.`,
          );
        }
        const tables = await listTables(tx, installation);
        if (!options.replace) await assertTablesEmpty(tx, tables);
        return replaceRows(tx, tables, header, pages);
      },
      { timeout: COPY_TIMEOUT_MS },
    ),
  );
  if (header.migrations < listMigrationFiles(installation).length)
    await withDatabase(installation, Infinity, async () => undefined);
  return count;
}
