import { Module } from '@nestjs/common';
import { KeysModule } from '../keys/keys.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { UsersController } from './users.controller.ts';
import { UsersService } from './users.service.ts';

@Module({
  imports: [KeyStorageModule, KeysModule],
  controllers: [UsersController],
  providers: [UsersService],
})
export class UsersModule {}
