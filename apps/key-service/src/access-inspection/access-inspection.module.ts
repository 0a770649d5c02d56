import { Module } from '@nestjs/common';
import { AccessSettingsModule } from '../access-settings/access-settings.module.ts';
import { KeyAuthenticationModule } from '../authentication/authentication.module.ts';
import { KeysModule } from '../keys/keys.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { AccessInspectionController } from './access-inspection.controller.ts';
import { AccessInspectionService } from './access-inspection.service.ts';
import { ExplainService } from './explain.service.ts';

@Module({
  imports: [KeyStorageModule, AccessSettingsModule, KeyAuthenticationModule, KeysModule],
  controllers: [AccessInspectionController],
  providers: [AccessInspectionService, ExplainService],
})
export class AccessInspectionModule {}
