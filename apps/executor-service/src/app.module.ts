import { Module } from '@nestjs/common';
import { ToolCallsModule } from './tool-calls/tool-calls.module.ts';
import { OpenApiModule } from './upstreams/openapi/openapi.module.ts';
import { McpUpstreamModule } from './upstreams/mcp/mcp-upstream.module.ts';
import { ModelsModule } from './upstreams/models/models.module.ts';
import { PromptsResourcesModule } from './prompts-resources/prompts-resources.module.ts';

@Module({ imports: [McpUpstreamModule, ToolCallsModule, OpenApiModule, ModelsModule, PromptsResourcesModule] })
export class ExecutorServiceModule {}
