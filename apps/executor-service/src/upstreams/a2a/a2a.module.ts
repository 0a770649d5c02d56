import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { AccessModule } from '../../access/access.module.ts';
import { HttpClientModule } from '../../http-client/http-client.module.ts';
import { CallRecorderModule } from '../../call-log/call-recorder.module.ts';
import { A2aRelayController } from './a2a-relay.controller.ts';
import { AgentClient } from './agent.client.ts';
import { AgentRelayService } from './agent-relay.service.ts';
import { AgentCardClient } from './agent-card.client.ts';
import { RegistryCallService } from './registry-call.service.ts';

@Module({
  imports: [AccessModule, RateLimitModule, HttpClientModule, CallRecorderModule],
  controllers: [A2aRelayController],
  providers: [AgentClient, AgentRelayService, AgentCardClient, RegistryCallService],
  exports: [RegistryCallService],
})
export class A2aModule {}
