import { createReadStream, createWriteStream, existsSync, renameSync, rmSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { resolveCredentials, DataDirectory } from '@toolgate/service-runtime/bootstrap';
import { EXAMPLE_CONFIG, MIGRATIONS, resolveUserPath, VERSION } from '@toolgate/service-runtime/command-line';
import { exportBackup, importBackup, type Installation } from './archive/index.ts';
import { loadConfig, SetupError } from '@toolgate/config';
import { mapDatabaseError, openDatabase } from '@toolgate/database';
import { EncryptionService } from '@toolgate/encryption';
import {
  readDataDirectorySecrets,
  readSecretsFile,
  writeDataDirectorySecrets,
  writeSecretsFile,
} from './secrets-file.ts';

export interface DatabaseOptions {
  config?: string;
  dataDir: string;
}

export interface ImportOptions extends DatabaseOptions {
  replace?: boolean;
  withoutSecret?: boolean;
}

const STANDARD_STREAM = '-';

/** Runs `work` with the data directory locked, unless DATABASE_URL names the database. */
async function withLocation(
  dataDir: string,
  work: (location: Installation['location'], dataDirectory?: DataDirectory) => Promise<void>,
): Promise<void> {
  const url = process.env.DATABASE_URL;
  const dataDirectory = url ? undefined : new DataDirectory(dataDir);
  try {
    await work(dataDirectory ? { directory: dataDirectory.databasePath } : { url: url ?? '' }, dataDirectory);
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? new SetupError(error.message) : mapDatabaseError(error);
  } finally {
    dataDirectory?.release();
  }
}

async function loadEncryption(
  { config }: DatabaseOptions,
  dataDirectory: DataDirectory | undefined,
): Promise<EncryptionService> {
  return resolveCredentials((await loadConfig(config ?? EXAMPLE_CONFIG)).config, dataDirectory).encryption;
}

function createInstallation(location: Installation['location'], encryption: EncryptionService): Installation {
  return { location, encryption, migrations: MIGRATIONS, release: VERSION };
}

/** An export that fails leaves an earlier backup of the same name as it was. */
async function exportToFile(source: Installation, file: string): Promise<number> {
  const partial = `${file}.partial`;
  const target = createWriteStream(partial, { mode: 0o600, flush: true });
  await once(target, 'open');
  try {
    const rowCount = await exportBackup(source, target);
    renameSync(partial, file);
    return rowCount;
  } finally {
    rmSync(partial, { force: true });
  }
}

export async function runExport(name: string, options: DatabaseOptions): Promise<void> {
  const { dataDir } = options;
  if (!process.env.DATABASE_URL && !existsSync(join(dataDir, 'postgres'))) {
    throw new SetupError(`There is no Toolgate data in ${dataDir}. Pass --data-dir, or set DATABASE_URL.`);
  }
  await withLocation(dataDir, async (location, dataDirectory) => {
    const generatedSecrets = dataDirectory && readDataDirectorySecrets(dataDir);
    const source = createInstallation(location, await loadEncryption(options, dataDirectory));
    const file = name === STANDARD_STREAM ? undefined : resolveUserPath(name);
    const rowCount = await (file ? exportToFile(source, file) : exportBackup(source, process.stdout));
    const secretsLocation =
      generatedSecrets &&
      (file ? writeSecretsFile(file, generatedSecrets) : `the files master-key and secret in ${dataDir}`);
    console.error(
      `Exported ${rowCount} rows. To restore them you also need ${secretsLocation ?? "this install's secret"}.`,
    );
  });
}

export async function runImport(name: string, options: ImportOptions): Promise<void> {
  const file = name === STANDARD_STREAM ? undefined : resolveUserPath(name);
  await withLocation(options.dataDir, async (location, dataDirectory) => {
    // A data directory stores the source's secrets. With DATABASE_URL, the environment must provide them.
    const sourceSecrets = dataDirectory && file ? readSecretsFile(file) : {};
    const encryption = sourceSecrets.TOOLGATE_SECRET
      ? new EncryptionService(
          process.env.TOOLGATE_SECRET || sourceSecrets.TOOLGATE_SECRET,
          sourceSecrets.TOOLGATE_SECRET,
        )
      : await loadEncryption(options, dataDirectory);
    const rowCount = await importBackup(
      createInstallation(location, encryption),
      file ? createReadStream(file) : process.stdin,
      options,
    );
    writeDataDirectorySecrets(options.dataDir, sourceSecrets);
    console.error(`Imported ${rowCount} rows.`);
  });
}

export function runMigrate({ dataDir }: DatabaseOptions): Promise<void> {
  return withLocation(dataDir, async (location) => {
    await (await openDatabase(location, MIGRATIONS, VERSION)).$disconnect();
    console.error('The tables are up to date.');
  });
}
