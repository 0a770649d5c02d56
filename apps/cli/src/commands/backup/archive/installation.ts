import { cpSync, mkdtempDisposableSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDatabase, type Database } from '@toolgate/database';
import type { EncryptionService } from '@toolgate/encryption';

/** The source or target of a backup. The caller holds the lock of a data directory. */
export interface Installation {
  location: Parameters<typeof openDatabase>[0];
  /** The directory with this release's migrations. */
  migrations: string;
  release: string;
  encryption: EncryptionService;
}

/** Copying a large database takes longer than the default transaction timeout. */
export const COPY_TIMEOUT_MS: number = 24 * 60 * 60 * 1_000;

export function listMigrationFiles({ migrations }: Installation): string[] {
  return readdirSync(migrations)
    .filter((name) => name.endsWith('.sql'))
    .sort((a, b) => Number.parseInt(a) - Number.parseInt(b));
}

/** Runs `work` on the database, after applying only the first `count` migrations. */
export async function withDatabase<Result>(
  installation: Installation,
  count: number,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const migrationsDirectory = mkdtempDisposableSync(join(tmpdir(), 'toolgate-migrations-'));
  for (const file of listMigrationFiles(installation).slice(0, count))
    cpSync(join(installation.migrations, file), join(migrationsDirectory.path, file));
  const database = await openDatabase(installation.location, migrationsDirectory.path, installation.release).finally(
    () => migrationsDirectory.remove(),
  );
  return work(database).finally(() => database.$disconnect());
}
