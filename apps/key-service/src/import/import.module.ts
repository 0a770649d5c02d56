import { Module } from '@nestjs/common';
import { AccessSettingsModule } from '../access-settings/access-settings.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { ImportController } from './import.controller.ts';
import { ImportService } from './import.service.ts';

@Module({
  imports: [KeyStorageModule, AccessSettingsModule],
  controllers: [ImportController],
  providers: [ImportService],
})
export class ImportModule {}
