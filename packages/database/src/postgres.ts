import type { PrismaPg } from '@prisma/adapter-pg';
import { SetupError } from '@toolgate/config';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import { Client } from 'pg';
import { CONNECTION_FAILURE } from './errors.ts';
import { runMigrations } from './migrations.ts';
import { PostgresAdapterFactory } from './postgres-adapter.ts';

const CONNECT_TIMEOUT_MS = 5_000;

// Node's socket errors, and the SQLSTATE codes of a server that is starting or stopping.
const TRANSIENT_CODES = new Set([
  'ECONNREFUSED',
  'ECONNRESET',
  'ENOTFOUND',
  'EAI_AGAIN',
  'ETIMEDOUT',
  'EPIPE',
  '57P01',
  '57P02',
  '57P03',
  CONNECTION_FAILURE,
]);

// Services may start before their database.
const connectRetryPolicy = retry(
  handleWhen((error) => TRANSIENT_CODES.has((error as NodeJS.ErrnoException).code ?? '')),
  { maxAttempts: 60, backoff: new ConstantBackoff(1_000) },
);

async function connect(connectionString: string): Promise<Client> {
  const client = new Client({ connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  await client.connect().catch((error: NodeJS.ErrnoException) => {
    // pg gives no code to a timeout or to a connection that the server closed.
    if (client.connection.stream.destroyed) error.code ??= CONNECTION_FAILURE;
    throw error;
  });
  return client;
}

/** With pgvector before 0.7 the migrations succeed, but every insert of a vector fails. */
async function assertPgvectorVersion(client: Client): Promise<void> {
  const { rows } = await client.query<{ extversion: string }>(
    `SELECT extversion FROM pg_extension WHERE extname = 'vector' AND extversion ~ '^0\\.[0-6]\\.'`,
  );
  if (rows[0])
    throw new Error(`It has ${rows[0].extversion}: install a newer one, and run ALTER EXTENSION vector UPDATE.`);
}

export async function openPostgres(url: string, migrationsDirectory: string): Promise<PrismaPg> {
  const client = await connectRetryPolicy
    .execute(() => connect(url))
    .catch((error: NodeJS.ErrnoException) => {
      throw new SetupError(`Cannot connect to the database in DATABASE_URL: ${error.message || error.code}.`);
    });
  try {
    await runMigrations(
      { query: (sql, values) => client.query(sql, values), exec: (sql) => client.query(sql) },
      migrationsDirectory,
    );
    await assertPgvectorVersion(client);
  } catch (error) {
    throw new SetupError(
      `Cannot prepare the database, which must have pgvector 0.7 or later. ${(error as Error).message}`,
    );
  } finally {
    await client.end();
  }
  // Prisma reads and writes timestamps as UTC, whatever the server's own zone is.
  return new PostgresAdapterFactory({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    options: '-c TimeZone=UTC',
  });
}
