import { isIPv6 } from 'node:net';
import { loadConfig, Settings, SetupError } from '@toolgate/config';
import { startTracing, type Logger } from '@toolgate/telemetry';
import { startService } from '../bus-server/start-service.ts';
import { EXAMPLE_CONFIG, VERSION } from '../command-line/installation.ts';
import type { ServeOptions } from '../command-line/options.ts';
import type { Readiness } from '../readiness.ts';
import type { RunningApp, Runtime } from '../runtime.ts';
import type { AppDefinition, ServiceDefinition } from './app-definition.ts';
import { createRuntime } from './create-runtime.ts';
import { resolveCredentials } from './credentials.ts';
import { DataDirectory } from './data-directory.ts';
import { startProbeServer } from './probe-server.ts';
import { listProtectedPaths } from './protected-paths.ts';
import { SharedStorage } from './storage.ts';

const SERVICE_NAMES = {
  'key-service': 'keys',
  'catalog-service': 'catalog',
  'registry-service': 'registry',
  'executor-service': 'executor',
} as const;

export interface StartedApps {
  runtime: Runtime;
  url: string;
  isReady(this: void): boolean;
}

function assertClusterVariables(app: string, needsDatabase: boolean): void {
  if (!process.env.NATS_URL) throw new SetupError(`${app} runs as one app of a cluster, so it needs NATS_URL.`);
  if (needsDatabase && !process.env.DATABASE_URL) throw new SetupError(`${app} needs DATABASE_URL.`);
}

async function loadSettings(file: string, logger: Logger, resources: AsyncDisposableStack): Promise<Settings> {
  const { config, ignored } = await loadConfig(file);
  const reportIgnored = (names: string[]): void => {
    if (names.length > 0) logger.warn({ ignored: names }, 'These LiteLLM settings have no effect in Toolgate');
  };
  reportIgnored(ignored);
  const settings = new Settings(file, config);
  resources.defer(
    settings.watch({
      onIgnored: reportIgnored,
      onReload: () => logger.info('Reloaded the config'),
      onError: (error) => logger.error(`Kept the last good config. ${error.message}`),
    }),
  );
  return settings;
}

async function startDefinedService(
  definition: ServiceDefinition,
  runtime: Runtime,
  sharedStorage: SharedStorage | undefined,
): Promise<RunningApp & { readiness: Readiness }> {
  const name = SERVICE_NAMES[definition.name];
  const storage = name === 'executor' ? undefined : sharedStorage?.createServiceStorage(name, runtime);
  return startService({ name, module: await definition.loadModule(), storage }, runtime);
}

function rethrowListenError(error: NodeJS.ErrnoException, host: string, port: number, option: string): never {
  if (error.code === 'EADDRINUSE')
    throw new SetupError(`Port ${port} on ${host} is already in use. Pass another with ${option}.`);
  if (error.syscall === 'listen' || error.syscall === 'getaddrinfo')
    throw new SetupError(`Cannot listen on ${host}:${port}: ${error.message}`);
  throw error;
}

/** Adds everything that it opens to `resources`, which the caller disposes of after a failure too. */
export async function startApps(
  apps: AppDefinition[],
  options: ServeOptions,
  logger: Logger,
  resources: AsyncDisposableStack,
): Promise<StartedApps> {
  const { only, dataDir, host, port, metricsPort } = options;
  const gateway = apps.find((app) => app.name === 'gateway');
  const services = apps.filter((app) => app.name !== 'gateway');
  const loadStorageDriver = services.find((service) => service.loadStorageDriver)?.loadStorageDriver;
  if (only) assertClusterVariables(only, Boolean(loadStorageDriver));

  const settings = await loadSettings(options.config ?? EXAMPLE_CONFIG, logger, resources);
  const serviceName = only ? `toolgate-${only}` : 'toolgate';
  const sampleRatio = settings.current.toolgate.trace_sample_ratio;
  resources.defer(await startTracing({ serviceName, version: VERSION, sampleRatio, logger }));
  const dataDirectory = only || process.env.DATABASE_URL ? undefined : new DataDirectory(dataDir);
  resources.defer(() => dataDirectory?.release());
  const credentials = resolveCredentials(settings.current, dataDirectory);
  const runtime = await createRuntime(settings, credentials, listProtectedPaths(settings, options), logger);
  resources.defer(() => runtime.bus.close());
  const storage =
    loadStorageDriver && resources.use(await SharedStorage.open(await loadStorageDriver(), dataDirectory));
  resources.defer(() => runtime.feeds.close());

  const readinessStates: Readiness[] = [];
  for (const definition of services) {
    const service = await startDefinedService(definition, runtime, storage);
    resources.defer(() => service.close());
    readinessStates.push(service.readiness);
  }
  const isReady = (): boolean => readinessStates.every((readiness) => readiness.isReady);

  const startGateway = await gateway?.loadStartFunction();
  const server = await (startGateway?.(runtime, host, port) ?? startProbeServer(isReady, host, port)).catch((error) =>
    rethrowListenError(error, host, port, '--port'),
  );
  resources.defer(() => server.close());
  if (metricsPort !== undefined) {
    const probeServer = await startProbeServer(isReady, host, metricsPort).catch((error) =>
      rethrowListenError(error, host, metricsPort, '--metrics-port'),
    );
    resources.defer(() => probeServer.close());
  }

  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${server.port}`;
  console.log(`Toolgate ${only ?? VERSION} is listening on ${url}`);
  if (gateway) console.log(`Console: ${url}/ui`);
  if (credentials.masterKeyFile)
    console.log(`Master key: ${credentials.masterKey} (kept in ${credentials.masterKeyFile})`);
  return { runtime, url, isReady };
}
