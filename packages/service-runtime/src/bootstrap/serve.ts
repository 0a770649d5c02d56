import 'reflect-metadata';
import { setFlagsFromString } from 'node:v8';
import { Logger as NestLogger } from '@nestjs/common';
import { createLogger } from '@toolgate/telemetry';
import type { ServeOptions } from '../command-line/options.ts';
import type { AppDefinition } from './app-definition.ts';
import { createNestLogger } from './nest-logger.ts';
import { startApps, type StartedApps } from './start-apps.ts';

const SHUTDOWN_TIMEOUT_MS = 60_000;
const SHUTDOWN_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Starts the services of `apps` in order, then the gateway. On a signal, stops them in reverse order and exits. */
export async function serveApps(
  apps: AppDefinition[],
  options: ServeOptions,
  onStarted?: (started: StartedApps) => Promise<void>,
): Promise<void> {
  const logger = createLogger();
  const resources = new AsyncDisposableStack();
  NestLogger.overrideLogger(createNestLogger(logger));
  process.on('unhandledRejection', (err) => logger.error({ err }, 'A background task failed'));
  // By default this signal opens Node's inspector, through which a stdio server could read every secret.
  process.on('SIGUSR1', () => logger.warn('Ignored SIGUSR1. To debug, start Node with --inspect'));
  try {
    const started = await startApps(apps, options, logger, resources);
    await onStarted?.(started);
  } catch (error) {
    await resources.disposeAsync();
    throw error;
  }

  // After a burst of requests, V8 may allocate request objects in the old generation, where scavenges cannot free them.
  // The flag is set after startup because changing a flag invalidates Node's code cache.
  setFlagsFromString('--no-allocation-site-pretenuring');

  // Under `npm start`, Ctrl-C delivers SIGINT twice. The listeners stay registered, so the second does not abort shutdown.
  await new Promise((resolve) => SHUTDOWN_SIGNALS.forEach((signal) => process.on(signal, resolve)));
  setTimeout(() => process.exit(1), SHUTDOWN_TIMEOUT_MS).unref();
  await resources.disposeAsync();
  process.exit(0);
}
