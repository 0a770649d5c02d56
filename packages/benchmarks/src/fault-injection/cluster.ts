import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  createTestDatabase,
  startPostgres,
  startToolgate,
  startUpstreams,
  createTextResult,
  type AppName,
  type TestPostgres,
  type Toolgate,
  type Upstreams,
} from '@toolgate/testkit';

export const APPS: AppName[] = ['gateway', 'key-service', 'catalog-service', 'registry-service', 'executor-service'];
export const HANG_TIMEOUT_S = 3;

/** Long enough for some calls to be in flight at any moment. */
const WORK_MS = 100;

export interface Cluster {
  gateway: Toolgate;
  postgres: TestPostgres;
  upstreams: Upstreams;
  key: string;
}

/** Two replicas of each service, on real NATS and Postgres. */
export async function startCluster(stack: AsyncDisposableStack): Promise<Cluster> {
  const postgres = stack.adopt(await startPostgres(), (server) => server.remove());
  const upstreams = await startUpstreams({
    steady: [{ name: 'work', description: 'Do some work', run: () => sleep(WORK_MS, createTextResult('done')) }],
    stuck: [{ name: 'hang', run: () => new Promise(() => undefined) }],
  });
  stack.defer(() => upstreams.close());
  const mcp_servers = {
    steady: { url: upstreams.url('steady') },
    stuck: { url: upstreams.url('stuck'), timeout: HANG_TIMEOUT_S },
    counter: {
      command: process.execPath,
      args: [fileURLToPath(new URL('./counter-server.worker.ts', import.meta.url))],
    },
  };
  const gateway = await startToolgate({
    mode: 'cluster',
    config: { mcp_servers },
    databaseUrl: await createTestDatabase(postgres.url),
    replicas: Object.fromEntries(APPS.map((app) => [app, 2])),
  });
  stack.defer(() => gateway.stop());
  const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: Object.keys(mcp_servers) });
  return { gateway, postgres, upstreams, key };
}
