import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { AccessModule } from '../../access/access.module.ts';
import { HttpClientModule } from '../../http-client/http-client.module.ts';
import { CallRecorderModule } from '../../call-log/call-recorder.module.ts';
import { ModelClient } from './model.client.ts';
import { ModelsController } from './models.controller.ts';
import { ModelsService } from './models.service.ts';
import { StoredResponseService } from './stored-response.service.ts';

@Module({
  imports: [AccessModule, RateLimitModule, HttpClientModule, CallRecorderModule],
  controllers: [ModelsController],
  providers: [ModelClient, ModelsService, StoredResponseService],
})
export class ModelsModule {}
