import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { AccessModule } from '../access/access.module.ts';
import { ToolCallsModule } from '../tool-calls/tool-calls.module.ts';
import { RoutingModule } from '../routing/routing.module.ts';
import { UpstreamsModule } from '../upstreams/upstreams.module.ts';
import { PromptResourceLocator } from './prompt-resource.locator.ts';
import { PromptResourceListCache } from './prompt-resource-list.cache.ts';
import { PromptsResourcesController } from './prompts-resources.controller.ts';
import { PromptsResourcesService } from './prompts-resources.service.ts';

@Module({
  imports: [AccessModule, ToolCallsModule, RateLimitModule, RoutingModule, UpstreamsModule],
  controllers: [PromptsResourcesController],
  providers: [PromptResourceLocator, PromptResourceListCache, PromptsResourcesService],
})
export class PromptsResourcesModule {}
