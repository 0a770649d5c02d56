import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { SetupError } from '@toolgate/config';
import { Prisma, type Transaction } from '@toolgate/database';
import { escapeIdentifier as quote } from 'pg';
import { FORMAT, SECRET_CHECK, VERSION, type Header, type Page } from './format.ts';
import { COPY_TIMEOUT_MS, listMigrationFiles, withDatabase, type Installation } from './installation.ts';
import { countAppliedMigrations, listTables, type Table } from './tables.ts';

const PAGE_BYTES = 2 * 1024 * 1024;
const PAGE_ROWS = 5_000;
const NO_SUCH_TABLE = 'P2021';

async function* readPages(tx: Transaction, { name, columns }: Table): AsyncGenerator<Page> {
  const rows = `SELECT to_json(ARRAY[${columns.map((column) => `${quote(column.name)}::text`).join()}]) AS row FROM ${quote(name)}`;
  const [{ maxRowBytes }] = await tx.$queryRawUnsafe<[{ maxRowBytes: number | null }]>(
    `SELECT max(octet_length(row::text)) AS "maxRowBytes" FROM (${rows}) AS rows`,
  );
  if (maxRowBytes === null) return;
  const pageSize = Math.min(PAGE_ROWS, Math.ceil(PAGE_BYTES / maxRowBytes));
  await tx.$executeRawUnsafe(`DECLARE backup NO SCROLL CURSOR FOR ${rows}`);
  for (;;) {
    const page = await tx.$queryRawUnsafe<{ row: Page['rows'][number] }[]>(`FETCH ${pageSize} FROM backup`);
    if (page.length === 0) break;
    yield { table: name, columns: columns.map((column) => column.name), rows: page.map(({ row }) => row) };
  }
  await tx.$executeRawUnsafe('CLOSE backup');
}

async function createHeader(tx: Transaction, installation: Installation, tables: Table[]): Promise<Header> {
  const migrations = await countAppliedMigrations(tx);
  if (migrations > listMigrationFiles(installation).length) {
    throw new SetupError('A later release has upgraded this database. Export it with that release.');
  }
  const sequences = await tx.$queryRaw<Header['sequences']>`
    SELECT relname::text AS name, pg_sequence_last_value(oid)::text AS value
    FROM pg_class JOIN pg_depend ON objid = oid
    WHERE relkind = 'S' AND refobjid::regclass::text = ANY(${tables.map(({ name }) => name)}::text[])`;
  return {
    format: FORMAT,
    version: VERSION,
    release: installation.release,
    createdAt: new Date().toISOString(),
    migrations,
    secretCheck: installation.encryption.encrypt(SECRET_CHECK, ''),
    sequences: sequences.filter(({ value }) => value !== null),
  };
}

/** Writes one consistent snapshot of every table and returns the number of rows. It applies no migration. */
export async function exportBackup(installation: Installation, target: Writable): Promise<number> {
  let rowCount = 0;

  async function* generateLines(tx: Transaction): AsyncGenerator<string> {
    await tx.$executeRaw`SET LOCAL DateStyle = ISO`;
    await tx.$executeRaw`SET LOCAL extra_float_digits = 3`;
    const tables = await listTables(tx, installation);
    yield `${JSON.stringify(await createHeader(tx, installation, tables))}\n`;
    for (const table of tables) {
      for await (const page of readPages(tx, table)) {
        rowCount += page.rows.length;
        yield `${JSON.stringify(page)}\n`;
      }
    }
  }

  await withDatabase(installation, 0, (database) =>
    database.$transaction((tx) => pipeline(generateLines(tx), createGzip(), target), {
      isolationLevel: 'RepeatableRead',
      timeout: COPY_TIMEOUT_MS,
    }),
  ).catch((error: unknown) => {
    const isEmpty = error instanceof Prisma.PrismaClientKnownRequestError && error.code === NO_SUCH_TABLE;
    throw isEmpty ? new SetupError('This database holds no Toolgate tables. Check DATABASE_URL.') : error;
  });
  return rowCount;
}
