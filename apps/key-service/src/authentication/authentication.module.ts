import { Module } from '@nestjs/common';
import { SignInModule } from '../sso/sign-in.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { AuthenticationController } from './authentication.controller.ts';
import { AuthenticationService } from './authentication.service.ts';

@Module({
  imports: [KeyStorageModule, SignInModule],
  controllers: [AuthenticationController],
  providers: [AuthenticationService],
  exports: [AuthenticationService],
})
export class KeyAuthenticationModule {}
