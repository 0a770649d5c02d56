import { SetupError } from '@toolgate/config';
import { PrismaClient, type Prisma } from './generated/client.ts';

export type Transaction = Prisma.TransactionClient;

/**
 * In embedded mode there is one connection, which a transaction holds. So inside a transaction use only its `tx`,
 * and make no bus request.
 */
export class Database extends PrismaClient {
  /** A separate connection pool for freshness checks, which must not wait for writes. Unset in embedded mode. */
  feedReader: PrismaClient | undefined;

  override async $disconnect(): Promise<void> {
    await Promise.all([this.feedReader?.$disconnect(), super.$disconnect()]);
  }
}

export type DatabaseLocation = { url: string } | { directory: string };

/** Opens the database and brings its tables up to date. Replicas may do so at the same time. */
export async function openDatabase(
  location: DatabaseLocation,
  migrationsDirectory: string,
  release: string,
): Promise<Database> {
  const adapter =
    'url' in location
      ? await (await import('./postgres.ts')).openPostgres(location.url, migrationsDirectory)
      : await (await import('./pglite.ts')).openPglite(location.directory, migrationsDirectory);
  const database = new Database({ adapter, transactionOptions: { maxWait: 30_000, timeout: 120_000 } });
  if ('url' in location) database.feedReader = new PrismaClient({ adapter });
  const { oldestRelease } = await database.compatibility.findFirstOrThrow();
  if (release.localeCompare(oldestRelease, 'en', { numeric: true }) >= 0) return database;
  await database.$disconnect();
  throw new SetupError(
    `The database needs Toolgate ${oldestRelease} or later, and this is ${release}. Upgrade Toolgate.`,
  );
}
