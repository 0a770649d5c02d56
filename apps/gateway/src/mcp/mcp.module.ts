import { Module } from '@nestjs/common';
import { SkillsModule } from '../skills/skills.module.ts';
import { ToolsModule } from '../tools/tools.module.ts';
import { McpDispatcherService } from './transports/mcp-dispatcher.service.ts';
import { LegacySseService } from './transports/legacy-sse.service.ts';
import { McpController } from './mcp.controller.ts';
import { McpMethodsService } from './handlers/mcp-methods.service.ts';
import { OpenStreamRegistry } from './sessions/open-stream.registry.ts';
import { InputRequestService } from './handlers/input-request.service.ts';
import { ResourceSubscriptionService } from './sessions/resource-subscription.service.ts';
import { SdkHttpService } from './transports/sdk-http.service.ts';
import { McpServerFactory } from './handlers/mcp-server.factory.ts';
import { SessionMessageService } from './sessions/session-message.service.ts';
import { SessionStateStore } from './sessions/session-state.store.ts';
import { SessionStreamService } from './sessions/session-stream.service.ts';
import { McpSessionService } from './sessions/mcp-session.service.ts';
import { StreamableHttpService } from './transports/streamable-http.service.ts';
import { ToolCallRelayService } from './transports/tool-call-relay.service.ts';

@Module({
  imports: [SkillsModule, ToolsModule],
  controllers: [McpController],
  providers: [
    McpDispatcherService,
    LegacySseService,
    McpMethodsService,
    OpenStreamRegistry,
    InputRequestService,
    ResourceSubscriptionService,
    SdkHttpService,
    McpServerFactory,
    SessionMessageService,
    McpSessionService,
    SessionStateStore,
    SessionStreamService,
    StreamableHttpService,
    ToolCallRelayService,
  ],
})
export class McpModule {}
