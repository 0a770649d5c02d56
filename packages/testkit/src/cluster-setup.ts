import { findNatsServer } from './nats.ts';
import { startPostgres } from './postgres.ts';

/** One Postgres server for the cluster suite. Each stack gets its own database there, and its own NATS server. */
export default async function setUp(): Promise<() => Promise<void>> {
  findNatsServer();
  const postgres = await startPostgres();
  process.env.TOOLGATE_TEST_POSTGRES_URL = postgres.url;
  return () => postgres.remove();
}
