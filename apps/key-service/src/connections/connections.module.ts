import { Module } from '@nestjs/common';
import { OAuthModule } from '../oauth/oauth.module.ts';
import { KeyStorageModule } from '../storage/storage.module.ts';
import { AccountTokenService } from './account-token.service.ts';
import { ConnectionsController } from './connections.controller.ts';
import { ConnectionsService } from './connections.service.ts';
import { OAuthDiscoveryService } from './oauth-discovery.service.ts';

@Module({
  imports: [KeyStorageModule, OAuthModule],
  controllers: [ConnectionsController],
  providers: [AccountTokenService, ConnectionsService, OAuthDiscoveryService],
})
export class ConnectionsModule {}
