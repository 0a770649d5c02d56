import { Module } from '@nestjs/common';
import { HttpToolsModule } from './http-tools/http-tools.module.ts';
import { CatalogMetricsModule } from './metrics/metrics.module.ts';
import { CatalogRetentionModule } from './retention/retention.module.ts';
import { CatalogRoutingModule } from './routing/routing.module.ts';
import { ToolSearchModule } from './search/search.module.ts';
import { ServersModule } from './servers/servers.module.ts';
import { CatalogSyncModule } from './sync/sync.module.ts';
import { CatalogToolsModule } from './tools/tools.module.ts';
import { ToolUsageModule } from './usage/usage.module.ts';

@Module({
  imports: [
    HttpToolsModule,
    CatalogMetricsModule,
    CatalogRetentionModule,
    CatalogRoutingModule,
    ToolSearchModule,
    ServersModule,
    CatalogSyncModule,
    CatalogToolsModule,
    ToolUsageModule,
  ],
})
export class CatalogServiceModule {}
