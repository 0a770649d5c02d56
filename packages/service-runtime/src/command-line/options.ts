import { resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';

export const APP_NAMES = ['key-service', 'executor-service', 'catalog-service', 'registry-service', 'gateway'] as const;
export type AppName = (typeof APP_NAMES)[number];

export interface ServeOptions {
  config?: string;
  host: string;
  port: number;
  metricsPort?: number;
  dataDir: string;
  /** Set when the process runs one app of a cluster. */
  only?: AppName;
}

/** Resolves `path` against the user's working directory, which `npm start` replaces with the package's directory. */
export function resolveUserPath(path: string): string {
  return resolve(process.env.npm_lifecycle_event === 'start' ? (process.env.INIT_CWD ?? '') : '', path);
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

export function createDataDirOption(): Option {
  return new Option('--data-dir <dir>', 'where embedded mode stores its database and generated keys')
    .env('TOOLGATE_DATA_DIR')
    .argParser(resolveUserPath)
    .default(resolveUserPath('.toolgate'), '.toolgate');
}

export function createConfigOption(): Option {
  return new Option('-c, --config <file>', 'a config.yaml; without one, the example config')
    .env('TOOLGATE_CONFIG')
    .argParser(resolveUserPath);
}

/** Adds every option of `ServeOptions` except `only`. */
export function addServeOptions(command: Command): Command {
  return command
    .addOption(createConfigOption())
    .addOption(new Option('--host <address>', 'the address to listen on').env('TOOLGATE_HOST').default('127.0.0.1'))
    .addOption(
      new Option('-p, --port <number>', 'the port to listen on')
        .env('TOOLGATE_PORT')
        .argParser(parsePort)
        .default(4000),
    )
    .addOption(
      new Option('--metrics-port <number>', 'also serve /metrics and probes, with no key, on this private port')
        .env('TOOLGATE_METRICS_PORT')
        .argParser(parsePort),
    )
    .addOption(createDataDirOption());
}
