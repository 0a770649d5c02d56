import { Controller, Get, Res } from '@nestjs/common';
import { METRICS_CONTENT_TYPE, renderMetrics } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import { Access } from '../http/route-access.ts';

@Controller()
export class MetricsController {
  /** Requires `viewer`, because the labels contain the name of every server. */
  @Get('metrics')
  @Access('viewer')
  async getMetrics(@Res() reply: FastifyReply): Promise<void> {
    reply.type(METRICS_CONTENT_TYPE).send(await renderMetrics());
  }
}
