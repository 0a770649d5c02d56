import { Controller, type Provider, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { HealthOperations, type ServiceName } from '@toolgate/contracts';
import { NEST_OPTIONS } from '../nest-options.ts';
import { Readiness } from '../readiness.ts';
import { createRootModule, type RunningApp, type Runtime } from '../runtime.ts';
import { BusAccessGuard } from './access.guard.ts';
import { BusExceptionFilter } from './bus-exception.filter.ts';
import { BusServer } from './bus-server.ts';
import { Handles } from './handles.ts';

/** What a service with tables receives in addition to the runtime. */
export interface ServiceStorage {
  providers: Provider[];
  controllers: Type[];
  mapError(this: void, error: unknown): unknown;
}

interface ServiceOptions {
  name: ServiceName;
  module: Type;
  storage?: ServiceStorage;
}

function createReadinessController(name: ServiceName, readiness: Readiness): Type {
  @Controller()
  class ReadinessController {
    @Handles(HealthOperations[name])
    getReadiness(): { ready: boolean } {
      return { ready: readiness.isReady };
    }
  }
  return ReadinessController;
}

export async function startService(
  { name, module, storage }: ServiceOptions,
  sharedRuntime: Runtime,
): Promise<RunningApp & { readiness: Readiness }> {
  const runtime = { ...sharedRuntime, logger: sharedRuntime.logger.child({ service: name }) };
  const readiness = new Readiness();
  const providers = [{ provide: Readiness, useValue: readiness }, ...(storage?.providers ?? [])];
  const controllers = [createReadinessController(name, readiness), ...(storage?.controllers ?? [])];
  const app = await NestFactory.createMicroservice(createRootModule(module, runtime, providers, controllers), {
    ...NEST_OPTIONS,
    strategy: new BusServer(runtime),
  });
  app.useGlobalGuards(new BusAccessGuard(runtime.authenticator));
  app.useGlobalFilters(new BusExceptionFilter(runtime.logger, storage?.mapError));
  await app.listen();
  return { readiness, close: () => app.close() };
}
