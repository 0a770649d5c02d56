import { Module } from '@nestjs/common';
import { RateLimitModule } from '@toolgate/service-runtime';
import { RegistryCallRunner } from './registry-call.runner.ts';
import { CallRecorder } from './call.recorder.ts';

@Module({
  imports: [RateLimitModule],
  providers: [RegistryCallRunner, CallRecorder],
  exports: [RegistryCallRunner, CallRecorder],
})
export class CallRecorderModule {}
