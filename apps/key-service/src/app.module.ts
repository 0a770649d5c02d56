import { Module } from '@nestjs/common';
import { AccessInspectionModule } from './access-inspection/access-inspection.module.ts';
import { AuditModule } from './audit/audit.module.ts';
import { KeyAuthenticationModule } from './authentication/authentication.module.ts';
import { ConnectionsModule } from './connections/connections.module.ts';
import { ImportModule } from './import/import.module.ts';
import { KeysModule } from './keys/keys.module.ts';
import { RateLimitsModule } from './rate-limits/rate-limits.module.ts';
import { KeyRetentionModule } from './retention/retention.module.ts';
import { ServerGrantsModule } from './server-grants/server-grants.module.ts';
import { SignInModule } from './sso/sign-in.module.ts';
import { TeamsModule } from './teams/teams.module.ts';
import { UsersModule } from './users/users.module.ts';

@Module({
  imports: [
    AccessInspectionModule,
    AuditModule,
    ConnectionsModule,
    ImportModule,
    KeyAuthenticationModule,
    KeyRetentionModule,
    KeysModule,
    RateLimitsModule,
    ServerGrantsModule,
    SignInModule,
    TeamsModule,
    UsersModule,
  ],
})
export class KeyServiceModule {}
