import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Settings } from '@toolgate/config';
import { watchCriticalServers } from '@toolgate/telemetry';
import type { FastifyInstance } from 'fastify';
import { registerMetricsHook, registerTracingHook } from './http-hooks.ts';
import { MetricsController } from './metrics.controller.ts';

@Module({ controllers: [MetricsController] })
export class ObservabilityModule implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const server = this.host.httpAdapter.getInstance<FastifyInstance>();
    registerMetricsHook(server);
    registerTracingHook(server);
    watchCriticalServers(() => this.settings.current.toolgate.critical_servers);
  }
}
