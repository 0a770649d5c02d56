import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module.ts';
import { ReplicasModule } from '../replicas/replicas.module.ts';
import { RoutingModule } from '../routing/routing.module.ts';
import { LocalUpstreamManager } from './local-upstream.manager.ts';
import { ToolListsService } from './tool-lists.service.ts';
import { UpstreamEventPublisher } from './upstream-event.publisher.ts';
import { UpstreamLimitsService } from './upstream-limits.service.ts';
import { UpstreamListService } from './upstream-list.service.ts';
import { UpstreamDispatcher } from './upstream.dispatcher.ts';
import { UpstreamsController } from './upstreams.controller.ts';

@Module({
  imports: [AccessModule, ReplicasModule, RoutingModule],
  controllers: [UpstreamsController],
  providers: [
    LocalUpstreamManager,
    ToolListsService,
    UpstreamDispatcher,
    UpstreamEventPublisher,
    UpstreamLimitsService,
    UpstreamListService,
  ],
  exports: [
    LocalUpstreamManager,
    UpstreamDispatcher,
    UpstreamEventPublisher,
    UpstreamLimitsService,
    UpstreamListService,
  ],
})
export class UpstreamsModule {}
