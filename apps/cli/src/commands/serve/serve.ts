import { setTimeout as sleep } from 'node:timers/promises';
import { serveApps, type AppDefinition } from '@toolgate/service-runtime/bootstrap';
import type { ServeOptions } from '@toolgate/service-runtime/command-line';
import { formatExampleInstructions, ensureExampleKey } from './welcome.ts';

// Apps stop in reverse order, so the executor flushes its call records while the services that store them still run.
const APPS: AppDefinition[] = [
  {
    name: 'key-service',
    loadModule: async () => (await import('@toolgate/key-service')).KeyServiceModule,
    loadStorageDriver: () => import('@toolgate/database'),
  },
  {
    name: 'catalog-service',
    loadModule: async () => (await import('@toolgate/catalog-service')).CatalogServiceModule,
    loadStorageDriver: () => import('@toolgate/database'),
  },
  {
    name: 'registry-service',
    loadModule: async () => (await import('@toolgate/registry-service')).RegistryServiceModule,
    loadStorageDriver: () => import('@toolgate/database'),
  },
  {
    name: 'executor-service',
    loadModule: async () => (await import('@toolgate/executor-service')).ExecutorServiceModule,
  },
  { name: 'gateway', loadStartFunction: async () => (await import('@toolgate/gateway')).startGateway },
];

export function runServe(options: ServeOptions): Promise<void> {
  const apps = APPS.filter(({ name }) => !options.only || name === options.only);
  return serveApps(apps, options, async ({ runtime, url, isReady }) => {
    if (options.config || options.only) return;
    // The printed curl command must work immediately.
    while (!isReady()) await sleep(50);
    console.log(formatExampleInstructions(url, await ensureExampleKey(runtime)));
  });
}
