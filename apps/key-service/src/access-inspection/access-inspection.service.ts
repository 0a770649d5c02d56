import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { RoutingOperations } from '@toolgate/contracts/catalog';
import { InsightOperations } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { toSettingsResponse } from '../access-settings/settings.ts';
import { AuthenticationService } from '../authentication/authentication.service.ts';
import { ManagementPrincipal } from '../authorization/management-principal.ts';
import { requireKey } from '../keys/key-lookup.ts';
import { KeyPlanningService } from '../keys/key-planning.service.ts';
import { KeyRequestService } from '../keys/key-request.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';

type Operations = typeof InsightOperations;

@Injectable()
export class AccessInspectionService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly auth: AuthenticationService,
    private readonly keyRequests: KeyRequestService,
    private readonly planner: KeyPlanningService,
    private readonly bus: Bus,
  ) {}

  async whoami({ principal, client }: Caller): Promise<ResponseOf<Operations['whoami']>> {
    const { teamRoles } = await ManagementPrincipal.load(principal, this.transactions.repositories);
    return {
      token: principal.id,
      key_alias: principal.alias,
      user_id: principal.userId,
      user_role: principal.role,
      team_id: principal.teamId,
      teams: [...teamRoles].flatMap(([team_id, role]) => (team_id === null ? [] : { team_id, role })),
      expires: principal.expiresAt === null ? null : new Date(principal.expiresAt).toISOString(),
      mcp_tool_search_enabled: principal.toolSearch,
      is_child: principal.delegation !== null,
      signed_in: principal.signedIn ?? false,
      client,
    };
  }

  async preview(
    caller: Caller,
    { key: reference, ...fields }: RequestOf<Operations['preview']>,
  ): Promise<ResponseOf<Operations['preview']>> {
    const { repositories } = this.transactions;
    const request = await this.keyRequests.prepare(caller.principal, fields, InsightOperations.preview.request);
    const { key, warnings } = await (reference === undefined
      ? this.planner.planCreation(repositories, request)
      : this.planner.planChange(repositories, request, await requireKey(repositories, reference)));
    const principal = this.auth.createPrincipal(await this.auth.loadKeyContext(repositories, key));
    const { servers } = await this.bus.request(RoutingOperations.summarizeAccess, { principal, client: caller.client });
    return { servers, settings: toSettingsResponse(key.access.settings), warnings };
  }
}
