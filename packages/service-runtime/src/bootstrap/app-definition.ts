import type { Type } from '@nestjs/common';
import type { AppName } from '../command-line/options.ts';
import type { RunningApp, Runtime } from '../runtime.ts';
import type { StorageDriver } from './storage.ts';

export interface ServiceDefinition {
  name: Exclude<AppName, 'gateway'>;
  loadModule(this: void): Promise<Type>;
  /** Set for a service that has tables. */
  loadStorageDriver?(this: void): Promise<StorageDriver>;
}

type StartGateway = (runtime: Runtime, host: string, port: number) => Promise<RunningApp & { port: number }>;

interface GatewayDefinition {
  name: 'gateway';
  loadStartFunction(this: void): Promise<StartGateway>;
}

/** An app's code is loaded on demand, so that a process loads only the apps that it runs. */
export type AppDefinition = ServiceDefinition | GatewayDefinition;
