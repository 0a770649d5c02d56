import { Module } from '@nestjs/common';
import { CodeFlowService } from './code-flow.service.ts';
import { ProviderHttpService } from './provider-http.service.ts';

@Module({
  providers: [CodeFlowService, ProviderHttpService],
  exports: [CodeFlowService, ProviderHttpService],
})
export class OAuthModule {}
