import { Module } from '@nestjs/common';
import { ReplicaMembershipService } from './replica-membership.service.ts';
import { SessionHistoryCache } from './session-history.cache.ts';

@Module({
  providers: [ReplicaMembershipService, SessionHistoryCache],
  exports: [ReplicaMembershipService, SessionHistoryCache],
})
export class ReplicasModule {}
