import { Module } from '@nestjs/common';
import { MultiRoundCallService } from './multi-round-call.service.ts';
import { ProxyToolsService } from './proxy-tools.service.ts';
import { RestToolsController } from './rest-tools.controller.ts';
import { ToolsService } from './tools.service.ts';

const providers = [MultiRoundCallService, ProxyToolsService, ToolsService];

@Module({ controllers: [RestToolsController], providers, exports: providers })
export class ToolsModule {}
