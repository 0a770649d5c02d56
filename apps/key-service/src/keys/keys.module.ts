import { Module } from '@nestjs/common';
import { AccessSettingsModule } from '../access-settings/access-settings.module.ts';
import { KeyAuthenticationModule } from '../authentication/authentication.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { ChildKeysService } from './child-keys.service.ts';
import { KeyPlanningService } from './key-planning.service.ts';
import { KeyRequestService } from './key-request.service.ts';
import { KeysController } from './keys.controller.ts';
import { KeysService } from './keys.service.ts';
import { ToolResolverService } from './tool-resolver.service.ts';

@Module({
  imports: [KeyStorageModule, AccessSettingsModule, KeyAuthenticationModule],
  controllers: [KeysController],
  providers: [ChildKeysService, KeyPlanningService, KeyRequestService, KeysService, ToolResolverService],
  exports: [KeyPlanningService, KeyRequestService, KeysService, ToolResolverService],
})
export class KeysModule {}
