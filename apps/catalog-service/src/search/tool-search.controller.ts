import { Controller } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { SearchOperations as Search } from '@toolgate/contracts/catalog';
import { RegistrySearchOperations } from '@toolgate/contracts/registry';
import { RateLimitService, Handles, type Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { RestSearchService } from './rest-search.service.ts';
import { ToolRankingService } from './tool-ranking.service.ts';
import { ToolVectorService } from '../indexing/tool-vector.service.ts';

@Controller()
export class ToolSearchController {
  constructor(
    private readonly finder: RestSearchService,
    private readonly ranking: ToolRankingService,
    private readonly vectors: ToolVectorService,
    private readonly catalog: CatalogCache,
    private readonly bus: Bus,
    private readonly limiter: RateLimitService,
  ) {}

  @Handles(Search.find)
  find(caller: Caller, request: RequestOf<typeof Search.find>): Promise<ResponseOf<typeof Search.find>> {
    return this.limiter.run(caller, undefined, () => this.finder.find(caller, request));
  }

  @Handles(Search.explain)
  explain(caller: Caller, request: RequestOf<typeof Search.explain>): Promise<ResponseOf<typeof Search.explain>> {
    return this.limiter.run(caller, undefined, () => this.finder.explain(caller, request));
  }

  @Handles(Search.health)
  async getHealth(): Promise<ResponseOf<typeof Search.health>> {
    const [registry] = await Promise.all([
      this.bus.request(RegistrySearchOperations.status, {}),
      this.catalog.waitForSync(),
    ]);
    return { ranker: this.ranking.activeRanker, indexing: this.vectors.pendingCount + registry.indexing };
  }
}
