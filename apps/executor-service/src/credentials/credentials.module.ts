import { Module } from '@nestjs/common';
import { HttpClientModule } from '../http-client/http-client.module.ts';
import { AccountTokenCache } from './account-token.cache.ts';
import { CredentialSourceFactory } from './credential-source.factory.ts';

@Module({
  imports: [HttpClientModule],
  providers: [AccountTokenCache, CredentialSourceFactory],
  exports: [AccountTokenCache, CredentialSourceFactory],
})
export class CredentialsModule {}
