import { Module } from '@nestjs/common';
import { RegistryLookupService } from './registry-lookup.service.ts';
import { ServerLookupService } from './server-lookup.service.ts';

@Module({
  providers: [RegistryLookupService, ServerLookupService],
  exports: [RegistryLookupService, ServerLookupService],
})
export class AccessSettingsModule {}
