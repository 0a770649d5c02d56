import { Module } from '@nestjs/common';
import { RoutingModule } from '../routing/routing.module.ts';
import { AccessMonitor } from './access.monitor.ts';
import { ServerAccessService } from './server-access.service.ts';

@Module({
  imports: [RoutingModule],
  providers: [AccessMonitor, ServerAccessService],
  exports: [AccessMonitor, ServerAccessService],
})
export class AccessModule {}
