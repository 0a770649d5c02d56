import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { ToolOperations as Tools } from '@toolgate/contracts/catalog';
import { RateLimitService, Handles, type Caller } from '@toolgate/service-runtime';
import { isUrgent } from '../cache/catalog.cache.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { ToolRankingService } from '../search/tool-ranking.service.ts';
import { ToolSearchService } from '../search/tool-search.service.ts';
import { ToolListingService } from './tool-listing.service.ts';

const MAX_SUGGESTIONS = 3;

@Controller()
export class ToolListingController {
  constructor(
    private readonly listing: ToolListingService,
    private readonly searches: ToolSearchService,
    private readonly ranking: ToolRankingService,
    private readonly views: CatalogViewService,
    private readonly limiter: RateLimitService,
  ) {}

  @Handles(Tools.list)
  list(caller: Caller, request: RequestOf<typeof Tools.list>): Promise<ResponseOf<typeof Tools.list>> {
    return this.listing.list(caller, request);
  }

  @Handles(Tools.search)
  search(caller: Caller, request: RequestOf<typeof Tools.search>): Promise<ResponseOf<typeof Tools.search>> {
    return this.limiter.run(caller, undefined, () => this.searches.search(caller, request));
  }

  @Handles(Tools.reach)
  getAccessSummary(caller: Caller, { scope }: RequestOf<typeof Tools.reach>): Promise<ResponseOf<typeof Tools.reach>> {
    return this.listing.getAccessSummary(caller, scope);
  }

  @Handles(Tools.suggest)
  async suggest(caller: Caller, request: RequestOf<typeof Tools.suggest>): Promise<ResponseOf<typeof Tools.suggest>> {
    const view = await this.views.getView(caller, request, isUrgent);
    return { names: this.ranking.findSimilarNames(view, request.name, MAX_SUGGESTIONS) };
  }
}
