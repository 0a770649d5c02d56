import { Module } from '@nestjs/common';
import { AccessSettingsModule } from '../access-settings/access-settings.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { TeamMembersService } from './team-members.service.ts';
import { TeamsController } from './teams.controller.ts';
import { TeamsService } from './teams.service.ts';

@Module({
  imports: [KeyStorageModule, AccessSettingsModule],
  controllers: [TeamsController],
  providers: [TeamMembersService, TeamsService],
})
export class TeamsModule {}
