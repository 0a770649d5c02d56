import { Controller, Get, Res } from '@nestjs/common';
import { Bus, ChangeFeedRegistry } from '@toolgate/messaging';
import { HealthOperations, SERVICES, type ServiceName } from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { Access } from '../http/route-access.ts';

@Controller('health')
export class HealthController {
  constructor(
    private readonly bus: Bus,
    private readonly feeds: ChangeFeedRegistry,
  ) {}

  @Get(['liveliness', 'liveness'])
  @Access('public')
  getLiveness(@Res() reply: FastifyReply): void {
    reply.type('application/json').send(JSON.stringify("I'm alive!"));
  }

  @Get('readiness')
  @Access('public')
  async getReadiness(@Res() reply: FastifyReply): Promise<void> {
    const states = await Promise.all(SERVICES.map(async (name) => [name, await this.getServiceState(name)] as const));
    const ready = states.every(([, state]) => state === 'ready');
    reply
      .status(ready ? 200 : 503)
      .send({ status: ready ? 'healthy' : 'unhealthy', services: Object.fromEntries(states) });
  }

  private async getServiceState(name: ServiceName): Promise<'ready' | 'starting' | 'unreachable'> {
    try {
      // Reading a service's change log also verifies its database connection.
      if (name !== 'executor') await this.feeds.get(name).ensureFresh();
      return (await this.bus.request(HealthOperations[name], {})).ready ? 'ready' : 'starting';
    } catch {
      return 'unreachable';
    }
  }
}
