import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import { TeamOperations, type TeamFields, type TeamView } from '@toolgate/contracts/keys';
import { resolveServerNames } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { getModelGrant } from '../access-settings/model-grants.ts';
import { classifyExtraFields, rejectUnenforcedMetadata, type ExtraFields } from '../access-settings/extra-fields.ts';
import { RegistryLookupService } from '../access-settings/registry-lookup.service.ts';
import { ServerLookupService } from '../access-settings/server-lookup.service.ts';
import { rejectUnknownRestrictions, listServerWarnings } from '../access-settings/server-names.ts';
import { mergeSettings, mergeFields, getUpdatedValue } from '../access-settings/settings.ts';
import { createForbiddenError, ManagementPrincipal } from '../authorization/management-principal.ts';
import { toKeyResponse } from '../storage/key.ts';
import { TransactionManager, type UnitOfWork } from '../storage/transaction.manager.ts';
import { addMembers, requireAdministeredTeam } from './team-members.service.ts';
import { toTeamAuditDetail, createDefaultTeam, createTeamChange, type Team } from '../storage/team.ts';

type Operations = typeof TeamOperations;

function applyFields(team: Team, sent: TeamFields, servers: ServerPolicyAttributes[], extraFields: ExtraFields): Team {
  rejectUnenforcedMetadata(sent.metadata, team.metadata);
  return {
    ...team,
    alias: getUpdatedValue(sent.team_alias, team.alias),
    blocked: sent.blocked ?? team.blocked,
    metadata: getUpdatedValue(sent.metadata, team.metadata) ?? {},
    memberPermissions: getUpdatedValue(sent.team_member_permissions, team.memberPermissions) ?? [],
    modelSettings: mergeFields(team.modelSettings, extraFields.modelSettings),
    access: resolveServerNames(
      { settings: mergeSettings(team.access.settings, sent), serverBindings: team.access.serverBindings },
      sent,
      servers,
    ),
    updatedAt: new Date(),
  };
}

function listWarnings(
  team: Team,
  sent: TeamFields,
  servers: ServerPolicyAttributes[],
  extraFields: ExtraFields,
): string[] {
  const flag = sent.object_permission?.mcp_tool_search_enabled ? ['mcp_tool_search_enabled is read on keys only.'] : [];
  return [...extraFields.warnings, ...listServerWarnings(sent, team.access, servers), ...flag];
}

export async function deleteTeam({ keys, teams, recordChange }: UnitOfWork, team: Team): Promise<void> {
  const deletedKeys = await keys.deleteOwnedBy({ teamId: team.id });
  await teams.delete(team.id);
  recordChange(createTeamChange('delete', team.id, { before: toTeamAuditDetail(team), deleted_keys: deletedKeys }));
}

@Injectable()
export class TeamsService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly serverLookup: ServerLookupService,
    private readonly registry: RegistryLookupService,
  ) {}

  async create(caller: Caller, sent: RequestOf<Operations['create']>): Promise<ResponseOf<Operations['create']>> {
    const extraFields = classifyExtraFields(sent, TeamOperations.create.request);
    extraFields.warnings.push(...(await this.registry.listUnknownNameWarnings(caller.principal, sent)));
    const servers = await this.serverLookup.listServersIfReferenced(sent);
    const team = applyFields(createDefaultTeam(sent.team_id ?? randomUUID()), sent, servers, extraFields);
    rejectUnknownRestrictions(sent, {}, team.access);
    return this.transactions.commit(caller, async (unitOfWork) => {
      if (await unitOfWork.teams.find(team.id)) {
        throw new ToolgateError('conflict', `Team id = ${team.id} already exists. Use another.`, { param: 'team_id' });
      }
      await unitOfWork.teams.save(team);
      unitOfWork.recordChange(createTeamChange('new', team.id, { after: toTeamAuditDetail(team) }));
      await addMembers(unitOfWork, team, sent.members_with_roles ?? []);
      return { ...(await unitOfWork.teams.getView(team)), warnings: listWarnings(team, sent, servers, extraFields) };
    });
  }

  async update(caller: Caller, sent: RequestOf<Operations['update']>): Promise<ResponseOf<Operations['update']>> {
    const extraFields = classifyExtraFields(sent, TeamOperations.update.request);
    extraFields.warnings.push(...(await this.registry.listUnknownNameWarnings(caller.principal, sent)));
    const servers = await this.serverLookup.listServersIfReferenced(sent);
    return this.transactions.commit(caller, async (unitOfWork) => {
      const actor = await ManagementPrincipal.load(caller.principal, unitOfWork);
      const before = await requireAdministeredTeam(unitOfWork, actor, sent.team_id);
      const team = applyFields(before, sent, servers, extraFields);
      if (!actor.isAdmin) {
        const getAdminOnlySettings = ({ blocked, access, modelSettings }: Team): unknown[] => [
          blocked,
          access.settings,
          getModelGrant(modelSettings),
        ];
        if (!isDeepStrictEqual(getAdminOnlySettings(team), getAdminOnlySettings(before))) {
          throw createForbiddenError(
            "Only a proxy admin may change a team's grants, addresses or limits, or block it.",
          );
        }
        team.access = before.access;
      }
      rejectUnknownRestrictions(sent, before.access.settings, team.access);
      const data = await this.save(unitOfWork, 'update', before, team);
      return { team_id: team.id, data, warnings: listWarnings(team, sent, servers, extraFields) };
    });
  }

  setBlocked(caller: Caller, teamId: string, blocked: boolean): Promise<TeamView> {
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await unitOfWork.teams.require(teamId);
      return this.save(unitOfWork, blocked ? 'block' : 'unblock', before, {
        ...before,
        blocked,
        updatedAt: new Date(),
      });
    });
  }

  delete(caller: Caller, teamIds: string[]): Promise<ResponseOf<Operations['delete']>> {
    return this.transactions.commit(caller, async (unitOfWork) => {
      for (const id of new Set(teamIds)) await deleteTeam(unitOfWork, await unitOfWork.teams.require(id));
      return { deleted_teams: teamIds };
    });
  }

  async getInfo({ principal }: Caller, teamId: string): Promise<ResponseOf<Operations['info']>> {
    const { repositories } = this.transactions;
    const actor = await ManagementPrincipal.load(principal, repositories);
    if (!actor.canReadAll && !actor.teamRoles.has(teamId)) {
      throw createForbiddenError('Only members of a team and proxy admins may read it.', 'team_id');
    }
    const view = await repositories.teams.getView(await repositories.teams.require(teamId));
    return {
      team_id: teamId,
      team_info: view,
      keys: (await repositories.keys.list({ teamId })).map(toKeyResponse),
      team_memberships: view.members_with_roles.map((member) => ({ ...member, team_id: teamId })),
    };
  }

  async isAdministered({ principal, teamId }: RequestOf<Operations['isAdministered']>): Promise<boolean> {
    return (await ManagementPrincipal.load(principal, this.transactions.repositories)).canAdministerTeam(teamId);
  }

  async list({ principal }: Caller, userId: string | undefined): Promise<TeamView[]> {
    const { repositories } = this.transactions;
    const actor = await ManagementPrincipal.load(principal, repositories);
    if (actor.canReadAll) return repositories.teams.listViews({ userId });
    if (userId !== undefined && userId !== actor.userId)
      throw createForbiddenError('You may list only your own teams.', 'user_id');
    return actor.userId === null ? [] : repositories.teams.listViews({ userId: actor.userId });
  }

  private async save(unitOfWork: UnitOfWork, action: string, before: Team, after: Team): Promise<TeamView> {
    await unitOfWork.teams.save(after);
    unitOfWork.recordChange(
      createTeamChange(action, after.id, { before: toTeamAuditDetail(before), after: toTeamAuditDetail(after) }),
    );
    return unitOfWork.teams.getView(after);
  }
}
