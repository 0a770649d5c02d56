import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { AccessModule } from '../access/access.module.ts';
import { ValidationModule } from '../validation/validation.module.ts';
import { CallRecorderModule } from '../call-log/call-recorder.module.ts';
import { A2aModule } from '../upstreams/a2a/a2a.module.ts';
import { RoutingModule } from '../routing/routing.module.ts';
import { UpstreamsModule } from '../upstreams/upstreams.module.ts';
import { ToolCallsController } from './tool-calls.controller.ts';
import { ToolCallsService } from './tool-calls.service.ts';
import { RequestStateCodec } from './request-state.codec.ts';

@Module({
  imports: [
    AccessModule,
    RateLimitModule,
    CallRecorderModule,
    A2aModule,
    RoutingModule,
    UpstreamsModule,
    ValidationModule,
  ],
  controllers: [ToolCallsController],
  providers: [ToolCallsService, RequestStateCodec],
  exports: [RequestStateCodec],
})
export class ToolCallsModule {}
