import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { AgentCardService } from './agent-card.service.ts';
import { AgentHealthService } from './agent-health.service.ts';
import { AgentQueryService } from './agent-query.service.ts';
import { AgentSyncService } from './agent-sync.service.ts';
import { AgentCache } from './agent.cache.ts';
import { AgentController } from './agent.controller.ts';
import { AgentRepository } from './agent.repository.ts';
import { AgentService } from './agent.service.ts';
import { TaskOwnershipRepository } from './task-ownership.repository.ts';

@Module({
  imports: [RateLimitModule],
  controllers: [AgentController],
  providers: [
    AgentCache,
    AgentCardService,
    AgentHealthService,
    AgentQueryService,
    AgentRepository,
    AgentService,
    AgentSyncService,
    TaskOwnershipRepository,
  ],
  exports: [AgentCache, AgentSyncService, TaskOwnershipRepository],
})
export class RegistryAgentsModule {}
