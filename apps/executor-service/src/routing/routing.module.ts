import { Module } from '@nestjs/common';
import { CredentialsModule } from '../credentials/credentials.module.ts';
import { ToolRouter } from './tool.router.ts';
import { ServerCache } from './server.cache.ts';

@Module({ imports: [CredentialsModule], providers: [ToolRouter, ServerCache], exports: [ToolRouter, ServerCache] })
export class RoutingModule {}
