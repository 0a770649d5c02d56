import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import getPort from 'get-port';
import { Client } from 'pg';
import { createTempDirectory } from './paths.ts';
import { findProgram } from './programs.ts';
import { WatchedProcess } from './watched-process.ts';

const INSTALL_HINT =
  'Install Postgres with pgvector, for example with `micromamba create -p DIR -c conda-forge postgresql pgvector`, and set TOOLGATE_POSTGRES_BIN to DIR/bin.';
const NOBODY_UID = 65_534;

export interface TestPostgres {
  url: string;
  pid?: number;
  stop(): Promise<void>;
  /** Starts again after `stop`, with its data. */
  start(): Promise<void>;
  remove(): Promise<void>;
}

async function query(url: string, sql: string): Promise<unknown[]> {
  const client = new Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** A real Postgres server with pgvector on a free loopback port. */
export async function startPostgres(): Promise<TestPostgres> {
  const bin = dirname(findProgram('initdb', process.env.TOOLGATE_POSTGRES_BIN, INSTALL_HINT));
  const directory = createTempDirectory();
  // Postgres does not run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY_UID, gid: NOBODY_UID } : undefined;
  if (user) chownSync(directory, user.uid, user.gid);
  const options = { ...user, cwd: directory };
  execFileSync(
    join(bin, 'initdb'),
    ['-D', directory, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'],
    options,
  );

  const port = await getPort({ host: '127.0.0.1' });
  const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', 'max_connections=300'];
  let server: WatchedProcess | undefined;
  const postgres: TestPostgres = {
    url: `postgresql://postgres@127.0.0.1:${port}/postgres`,
    async start() {
      const args = ['-D', directory, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
      server = new WatchedProcess(join(bin, 'postgres'), args, options);
      postgres.pid = server.child.pid;
      await server.waitForOutput(/ready to accept connections/);
    },
    async stop() {
      await server?.stop('SIGINT');
    },
    async remove() {
      await postgres.stop();
      rmSync(directory, { recursive: true });
    },
  };
  await postgres.start();
  if ((await query(postgres.url, `SELECT 1 FROM pg_available_extensions WHERE name = 'vector'`)).length > 0)
    return postgres;
  await postgres.remove();
  throw new Error(`The Postgres in ${bin} has no pgvector. ${INSTALL_HINT}`);
}

/** The URL of a new, empty database; by default on the server of the cluster suite. */
export async function createTestDatabase(serverUrl = process.env.TOOLGATE_TEST_POSTGRES_URL ?? ''): Promise<string> {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `CREATE DATABASE ${name}`);
  return new URL(`/${name}`, serverUrl).href;
}
