import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { SearchOperations as Search } from '@toolgate/contracts/catalog';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { SearchReportService } from './search-report.service.ts';

@Controller()
export class SearchReportController {
  constructor(private readonly reports: SearchReportService) {}

  @Handles(Search.log)
  listSearches(caller: Caller, request: RequestOf<typeof Search.log>): Promise<ResponseOf<typeof Search.log>> {
    return this.reports.listSearches(caller, request);
  }

  @Handles(Search.stats)
  getStats(caller: Caller, request: RequestOf<typeof Search.stats>): Promise<ResponseOf<typeof Search.stats>> {
    return this.reports.getStats(caller, request);
  }

  @Handles(Search.misses)
  listMisses(caller: Caller, request: RequestOf<typeof Search.misses>): Promise<ResponseOf<typeof Search.misses>> {
    return this.reports.listMisses(caller, request);
  }
}
