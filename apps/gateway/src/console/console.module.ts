import { join } from 'node:path';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Deployment } from '@toolgate/config';
import type { FastifyInstance } from 'fastify';
import { registerConsoleRoutes } from './console-routes.ts';

@Module({})
export class ConsoleModule implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly deployment: Deployment,
  ) {}

  onModuleInit(): void {
    const server = this.host.httpAdapter.getInstance<FastifyInstance>();
    // Not awaited: that would start Fastify before Nest has set its error handler.
    server.register(registerConsoleRoutes, { buildDirectory: join(this.deployment.root, 'dist', 'console') });
  }
}
