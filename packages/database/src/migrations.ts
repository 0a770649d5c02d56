import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConstantBackoff, handleWhenResult, retry } from 'cockatiel';
import { MigrationError, Umzug, type UmzugStorage } from 'umzug';

/** A single database session, since the advisory lock and the transactions span several calls. */
export interface MigrationConnection {
  query<Row extends object>(sql: string, values?: unknown[]): Promise<{ rows: Row[] }>;
  /** Runs `sql`, which can contain several statements. */
  exec(sql: string): Promise<unknown>;
}

interface Migration {
  id: number;
  name: string;
  hash: string;
  fileName: string;
  sql: string;
}

/** Every release must use this advisory lock key, so that replicas of different releases exclude each other. */
const LOCK_KEY = '-8525285245963000605';
const FILE_NAME_PATTERN = /^(\d+)_(.+)\.sql$/;

/** Release 0.1.0 requires row 0 with exactly this hash. */
const CREATE_TABLE = `
  CREATE TABLE IF NOT EXISTS migrations (
    id integer PRIMARY KEY,
    name varchar(100) UNIQUE NOT NULL,
    hash varchar(40) NOT NULL,
    executed_at timestamp DEFAULT current_timestamp
  );
  INSERT INTO migrations (id, name, hash)
  VALUES (0, 'create-migrations-table', 'e18db593bcde2aca2a408c4d1100f6abba2195df')`;

/** The lock is polled, because a blocking request would be subject to `lock_timeout` and `statement_timeout`. */
const lockRetryPolicy = retry(
  handleWhenResult((isAcquired) => isAcquired === false),
  { backoff: new ConstantBackoff(250) },
);

function readMigrations(directory: string): Migration[] {
  const migrations = readdirSync(directory)
    .filter((fileName) => fileName.endsWith('.sql'))
    .map((fileName) => {
      const [, id, name] = FILE_NAME_PATTERN.exec(fileName) ?? [];
      if (!name) throw new Error(`Migration ${fileName} must be named <number>_<name>.sql.`);
      const sql = readFileSync(join(directory, fileName), 'utf8');
      return { id: Number(id), name, hash: hash('sha1', fileName + sql), fileName, sql };
    })
    .sort((a, b) => a.id - b.id);
  const misnumbered = migrations.find(({ id }, index) => id !== index + 1);
  if (misnumbered) throw new Error(`Migration ${misnumbered.fileName} is not numbered consecutively.`);
  return migrations;
}

/** Rows of a later release, which have no file in `migrations`, are ignored. */
async function listAppliedFileNames(connection: MigrationConnection, migrations: Migration[]): Promise<string[]> {
  // The check comes first because `IF NOT EXISTS` requires the CREATE privilege even if the table exists.
  const { rows: tables } = await connection.query(`SELECT 1 WHERE to_regclass('migrations') IS NOT NULL`);
  if (tables.length === 0) await connection.exec(CREATE_TABLE);
  const { rows } = await connection.query<{ id: number; hash: string }>('SELECT id, hash FROM migrations');
  const storedHashes = new Map(rows.map((row) => [row.id, row.hash]));
  const applied = migrations.filter(({ id }) => storedHashes.has(id));
  const modified = applied.find((migration) => storedHashes.get(migration.id) !== migration.hash);
  if (modified) throw new Error(`Migration ${modified.fileName} was modified after it was applied: its hash differs.`);
  return applied.map(({ fileName }) => fileName);
}

async function applyMigration(connection: MigrationConnection, migration: Migration): Promise<void> {
  await connection.exec('BEGIN');
  try {
    await connection.exec(migration.sql);
    const values = [migration.id, migration.name, migration.hash];
    await connection.query('INSERT INTO migrations (id, name, hash) VALUES ($1, $2, $3)', values);
    await connection.exec('COMMIT');
  } catch (error) {
    await connection.exec('ROLLBACK').catch(() => undefined);
    throw error;
  }
}

/** Applies the pending migrations in `directory`, each in its own transaction. Replicas may call it concurrently. */
export async function runMigrations(connection: MigrationConnection, directory: string): Promise<void> {
  const migrations = readMigrations(directory);
  const storage: UmzugStorage = {
    executed: () => listAppliedFileNames(connection, migrations),
    // `applyMigration` inserts the row, so that it commits atomically with the schema change.
    logMigration: async () => {},
    unlogMigration: () => Promise.reject(new Error('Migrations cannot be reverted.')),
  };
  const umzug = new Umzug({
    migrations: migrations.map((migration) => ({
      name: migration.fileName,
      up: () => applyMigration(connection, migration),
    })),
    storage,
    logger: undefined,
  });
  await lockRetryPolicy.execute(async () => {
    const { rows } = await connection.query(`SELECT 1 WHERE pg_try_advisory_lock(${LOCK_KEY})`);
    return rows.length > 0;
  });
  try {
    await umzug.up();
  } catch (error) {
    if (!(error instanceof MigrationError)) throw error;
    const message = `Migration ${error.migration.name} failed and was rolled back: ${(error.cause as Error).message}`;
    throw new Error(message, { cause: error });
  } finally {
    // If the connection is lost, the server releases the lock.
    await connection.exec(`SELECT pg_advisory_unlock(${LOCK_KEY})`).catch(() => undefined);
  }
}
