import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { watchIndex, watchServers } from '@toolgate/telemetry';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { ToolIndexService } from '../indexing/tool-index.service.ts';
import { ToolVectorService } from '../indexing/tool-vector.service.ts';
import { ToolRankingService } from '../search/tool-ranking.service.ts';

/** Registers the Prometheus gauges for server health and the tool index. */
@Injectable()
export class CatalogMetricsService implements OnApplicationBootstrap {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly index: ToolIndexService,
    private readonly vectors: ToolVectorService,
    private readonly ranking: ToolRankingService,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const { catalog, vectors } = this;
    watchServers(() =>
      catalog.servers.map(({ id, name }) => ({
        name,
        up: catalog.getState(id)?.status !== 'unhealthy',
        tools: catalog.getToolList(id).tools.length,
      })),
    );
    watchIndex('tools', () => ({
      items: this.index.searchIndex.size,
      pendingCount: vectors.pendingCount,
      fallback: !!vectors.embedder && this.ranking.activeRanker !== this.settings.current.toolgate.search.ranker,
    }));
  }
}
