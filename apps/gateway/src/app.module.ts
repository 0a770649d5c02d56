import { Module } from '@nestjs/common';
import { APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AgentsModule } from './agents/agents.module.ts';
import { ChatModule } from './chat/chat.module.ts';
import { ConsoleModule } from './console/console.module.ts';
import { HealthModule } from './health/health.module.ts';
import { HttpAccessGuard } from './http/http-access.guard.ts';
import { SchemaValidationPipe } from './http/schema-validation.pipe.ts';
import { ManagementModule } from './management/management.module.ts';
import { McpModule } from './mcp/mcp.module.ts';
import { ObservabilityModule } from './observability/observability.module.ts';
import { SkillsModule } from './skills/skills.module.ts';
import { SsoModule } from './sso/sso.module.ts';
import { ToolsModule } from './tools/tools.module.ts';

@Module({
  imports: [
    AgentsModule,
    ChatModule,
    ConsoleModule,
    HealthModule,
    ManagementModule,
    McpModule,
    ObservabilityModule,
    SkillsModule,
    SsoModule,
    ToolsModule,
  ],
  providers: [
    { provide: APP_GUARD, useClass: HttpAccessGuard },
    { provide: APP_PIPE, useClass: SchemaValidationPipe },
  ],
})
export class GatewayModule {}
