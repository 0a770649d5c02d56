import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { BrowseOperations as Browse, type ToolDetail } from '@toolgate/contracts/catalog';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { ToolOwnershipService } from './tool-ownership.service.ts';
import { BrowseService } from './browse.service.ts';
import { CurationService } from './curation.service.ts';

@Controller()
export class BrowseController {
  constructor(
    private readonly browsing: BrowseService,
    private readonly curation: CurationService,
    private readonly ownership: ToolOwnershipService,
  ) {}

  @Handles(Browse.browse)
  browse(caller: Caller, request: RequestOf<typeof Browse.browse>): Promise<ResponseOf<typeof Browse.browse>> {
    return this.browsing.browse(caller, request);
  }

  @Handles(Browse.get)
  get(caller: Caller, { tool }: RequestOf<typeof Browse.get>): Promise<ToolDetail> {
    return this.browsing.getDetail(caller, tool);
  }

  @Handles(Browse.describe)
  async describe(caller: Caller, { tool, ...patch }: RequestOf<typeof Browse.describe>): Promise<ToolDetail> {
    await this.curation.describe(caller, await this.ownership.getEditableTool(caller, tool, Object.keys(patch)), patch);
    return this.browsing.buildDetail(caller, await this.ownership.getCurrentTool(tool));
  }

  @Handles(Browse.addExample)
  async addExample(caller: Caller, { tool, ...example }: RequestOf<typeof Browse.addExample>): Promise<ToolDetail> {
    await this.curation.addExample(caller, await this.ownership.getEditableTool(caller, tool, ['examples']), example);
    return this.browsing.buildDetail(caller, await this.ownership.getCurrentTool(tool));
  }

  @Handles(Browse.approve)
  async approve(caller: Caller, { tool, hash }: RequestOf<typeof Browse.approve>): Promise<ToolDetail> {
    await this.curation.approve(caller, await this.browsing.find(caller, tool), hash);
    return this.browsing.getDetail(caller, tool);
  }

  @Handles(Browse.approveAll)
  async approveAll(caller: Caller, { server_id }: RequestOf<typeof Browse.approveAll>): Promise<{ approved: number }> {
    return { approved: await this.curation.approveAll(caller, server_id) };
  }

  @Handles(Browse.changes)
  listChanges(_caller: Caller, request: RequestOf<typeof Browse.changes>): Promise<ResponseOf<typeof Browse.changes>> {
    return this.browsing.listChanges(request);
  }

  @Handles(Browse.lint)
  lint(caller: Caller, request: RequestOf<typeof Browse.lint>): Promise<ResponseOf<typeof Browse.lint>> {
    return this.browsing.listFindings(caller, request);
  }
}
