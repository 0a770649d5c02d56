import type { AddressInfo } from 'node:net';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { NEST_OPTIONS, createRootModule, type RunningApp, type Runtime } from '@toolgate/service-runtime';
import { GatewayModule } from './app.module.ts';
import { registerApiReference } from './http/api-reference.ts';
import { ErrorFilter } from './http/error.filter.ts';
import { createHttpServer } from './http/server.ts';
import { registerToolRouteRestrictions } from './tools/route-restrictions.ts';

/** Creates the Nest application for `appModule`. Its routes are added by `init` or `listen`. */
export async function createGatewayApp(runtime: Runtime, appModule: Type): Promise<NestFastifyApplication> {
  const errorFilter = new ErrorFilter(runtime.settings, runtime.logger);
  const server = createHttpServer(runtime, errorFilter);
  registerToolRouteRestrictions(server, runtime.settings);
  const app = await NestFactory.create<NestFastifyApplication>(
    createRootModule(appModule, runtime),
    new FastifyAdapter(server),
    { ...NEST_OPTIONS, bodyParser: false },
  );
  app.useGlobalFilters(errorFilter);
  server.register(registerApiReference, { version: runtime.deployment.version });
  return app;
}

export async function startGateway(
  runtime: Runtime,
  host: string,
  port: number,
): Promise<RunningApp & { port: number }> {
  const logger = runtime.logger.child({ service: 'gateway' });
  const app = await createGatewayApp({ ...runtime, logger }, GatewayModule);
  await app.listen(port, host);
  return { port: (app.getHttpServer().address() as AddressInfo).port, close: () => app.close() };
}
