import { Module } from '@nestjs/common';
import { OAuthModule } from '../oauth/oauth.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { AccessTokenService } from './access-token.service.ts';
import { IssuerService } from './issuer.service.ts';
import { SignInController } from './sign-in.controller.ts';
import { SignInService } from './sign-in.service.ts';

@Module({
  imports: [KeyStorageModule, OAuthModule],
  controllers: [SignInController],
  providers: [AccessTokenService, IssuerService, SignInService],
  exports: [AccessTokenService],
})
export class SignInModule {}
