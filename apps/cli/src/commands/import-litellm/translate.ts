import {
  isFieldSet,
  MCP_ROUTE_GROUPS,
  UserRoleSchema,
  type AccessSettings,
  type ImportedKey,
  type ImportedTeam,
  type ImportedUser,
  type ObjectPermission,
} from '@toolgate/contracts/keys';
import { findServer } from '@toolgate/policy';
import { findMemberBudget, getKeyModelSettings, getTeamModelSettings } from './model-settings.ts';
import type { KeyRow, PermissionRow, LitellmTables, TeamRow, UserRow } from './source.ts';
import type { ServerMapping } from './upstreams.ts';

/** LiteLLM stores an absent list as `[]`, which here would mean "none". */
function toOptionalList(names: string[]): string[] | undefined {
  return names.length > 0 ? [...new Set(names)] : undefined;
}

function findMinLimit(...limits: (number | null | undefined)[]): number | undefined {
  const definedLimits = limits.filter((limit) => typeof limit === 'number');
  return definedLimits.length > 0 ? Math.min(...definedLimits) : undefined;
}

function grantsServers(row: PermissionRow | undefined): boolean {
  if (!row) return false;
  return row.mcp_servers.length + row.mcp_access_groups.length + Object.keys(row.mcp_tool_permissions).length > 0;
}

export function translateUser(row: UserRow): ImportedUser {
  const role = row.user_role === 'org_admin' ? 'internal_user' : (row.user_role ?? 'internal_user');
  return {
    id: row.user_id,
    email: row.user_email,
    alias: row.user_alias,
    role: UserRoleSchema.catch('internal_user_viewer').parse(role),
    metadata: row.metadata,
  };
}

/** Rewrites LiteLLM's teams and keys so that Toolgate grants the same access as LiteLLM did. */
export class RecordTranslator {
  constructor(
    private readonly source: LitellmTables,
    private readonly servers: ServerMapping,
  ) {}

  translateTeam(row: TeamRow): ImportedTeam {
    // LiteLLM ignores a team's empty list of tools.
    const object_permission = this.translatePermission(row, (_server, tools) => tools.length > 0, true);
    return {
      id: row.team_id,
      alias: row.team_alias,
      blocked: row.blocked,
      settings: { object_permission, ...this.mergeLimits(row) },
      modelSettings: getTeamModelSettings(this.source, row),
      members: row.members_with_roles.flatMap(({ user_id, role }) =>
        user_id === null ? [] : { userId: user_id, role: role === 'admin' ? ('admin' as const) : ('user' as const) },
      ),
      memberPermissions: row.team_member_permissions,
      metadata: row.metadata,
    };
  }

  translateKey(row: KeyRow, team: ImportedTeam | undefined, blockReasons: string[]): ImportedKey {
    const teamPermission = team?.settings.object_permission;
    const listedByTeam = new Set(
      Object.keys(teamPermission?.mcp_tool_permissions ?? {}).map((name) => this.resolveServerId(name)),
    );
    const inherits =
      Boolean(teamPermission?.mcp_servers ?? teamPermission?.mcp_access_groups) &&
      !grantsServers(this.findPermission(row));
    // In LiteLLM, the team's tool list overrides a key's empty one.
    const object_permission = this.translatePermission(
      row,
      (server, tools) => tools.length > 0 || !listedByTeam.has(this.resolveServerId(server)),
      !inherits,
    );
    const user = this.source.LiteLLM_UserTable.get(row.user_id);
    return {
      id: row.token,
      name: row.key_name ?? 'sk-...',
      alias: row.key_alias,
      userId: row.user_id,
      teamId: team?.id ?? null,
      expires: row.expires,
      blocked: row.blocked || blockReasons.length > 0,
      allowedRoutes: row.allowed_routes,
      settings: {
        object_permission,
        allowed_ips: toOptionalList(row.allowed_ips),
        ...this.mergeLimits(
          row,
          user,
          this.source.LiteLLM_BudgetTable.get(row.budget_id),
          findMemberBudget(this.source, row),
        ),
      },
      modelSettings: getKeyModelSettings(this.source, row),
      metadata: blockReasons.length > 0 ? { ...row.metadata, blocked_by_import: blockReasons } : row.metadata,
      createdAt: row.created_at,
    };
  }

  /** The restrictions on a key that Toolgate cannot enforce, apart from budgets, models and token limits. */
  listBlockReasons(row: KeyRow): string[] {
    const { source } = this;
    const team = source.LiteLLM_TeamTable.get(row.team_id);
    const user = source.LiteLLM_UserTable.get(row.user_id);
    const project = source.LiteLLM_ProjectTable.get(row.project_id);
    const parentLevels = {
      user,
      project,
      agent: source.LiteLLM_AgentsTable.get(row.agent_id),
      organization: source.LiteLLM_OrganizationTable.get(row.organization_id ?? team?.organization_id ?? null),
    };
    const reasons: string[] = [];
    for (const [level, owner] of Object.entries({ key: row, team, ...parentLevels })) {
      const permission = owner && this.findPermission(owner);
      const subject = level === 'key' ? 'it' : `its ${level}`;
      if (permission?.mcp_toolsets.length) reasons.push(`${subject} has mcp_toolsets`);
      if (permission?.blocked_tools.length) reasons.push(`${subject} has blocked_tools`);
      if (isFieldSet(permission?.mcp_auth_profiles)) reasons.push(`${subject} has mcp_auth_profiles`);
      const grantsAgents = Boolean(permission?.agents.length || permission?.agent_access_groups.length);
      if (level in parentLevels && (grantsServers(permission) || grantsAgents))
        reasons.push(`${subject} has grants that cap it`);
    }
    if (row.allowed_routes.length > 0 && !row.allowed_routes.some((route) => MCP_ROUTE_GROUPS.includes(route))) {
      reasons.push(`its allowed_routes hold neither ${MCP_ROUTE_GROUPS.join(' nor ')}`);
    }
    if (team?.metadata.require_trace_id === true) reasons.push('its team has require_trace_id');
    if (project?.blocked) reasons.push('its project is blocked');
    if (user?.metadata.scim_active === false) reasons.push('its user is deactivated');
    return reasons;
  }

  private findPermission({ object_permission_id }: { object_permission_id: string | null }): PermissionRow | undefined {
    return this.source.LiteLLM_ObjectPermissionTable.get(object_permission_id);
  }

  private mapServerId(name: string): string {
    return this.servers.replacedIds.get(name) ?? name;
  }

  private resolveServerId(name: string): string {
    return findServer(this.servers.before, this.mapServerId(name))?.id ?? name;
  }

  /** A key that inherits its team's servers cannot also take those of its `access_group_ids`. */
  private translatePermission(
    owner: KeyRow | TeamRow,
    shouldKeepToolList: (server: string, tools: string[]) => boolean,
    includeGroupServers: boolean,
  ): ObjectPermission {
    const row = this.findPermission(owner);
    const groups = owner.access_group_ids.flatMap((id) => this.source.LiteLLM_AccessGroupTable.get(id) ?? []);
    const toolLists = Object.entries(row?.mcp_tool_permissions ?? {});
    const kept = toolLists.filter(([server, tools]) => shouldKeepToolList(server, tools));
    const servers = [
      ...(row?.mcp_servers ?? []),
      ...toolLists.map(([server]) => server),
      ...(includeGroupServers ? groups.flatMap((group) => group.access_mcp_server_ids) : []),
    ];
    return {
      mcp_tool_search_enabled: row?.mcp_tool_search_enabled,
      mcp_servers: toOptionalList(servers.map((name) => this.mapServerId(name))),
      mcp_access_groups: toOptionalList(row?.mcp_access_groups ?? []),
      mcp_tool_permissions:
        kept.length > 0
          ? Object.fromEntries(kept.map(([server, tools]) => [this.mapServerId(server), tools]))
          : undefined,
      agents: toOptionalList([...(row?.agents ?? []), ...groups.flatMap((group) => group.access_agent_ids)]),
      agent_access_groups: toOptionalList(row?.agent_access_groups ?? []),
    };
  }

  /** Toolgate has no limits on users or budgets, so each key takes the lowest of those above it. */
  private mergeLimits(
    owner: KeyRow | TeamRow,
    ...parentLevels: (Pick<KeyRow, 'rpm_limit' | 'max_parallel_requests'> | undefined)[]
  ): AccessSettings {
    const levels = [owner, ...parentLevels];
    return {
      rpm_limit: findMinLimit(...levels.map((level) => level?.rpm_limit)),
      max_parallel_requests: findMinLimit(...levels.map((level) => level?.max_parallel_requests)),
      mcp_rpm_limit: owner.metadata.mcp_rpm_limit as AccessSettings['mcp_rpm_limit'],
    };
  }
}
