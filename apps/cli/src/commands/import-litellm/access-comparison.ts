import { BUS_CLIENT } from '@toolgate/contracts';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { AccessSettings, Grants, ImportedKey, ImportedTeam, Principal } from '@toolgate/contracts/keys';
import {
  ALL_SERVERS,
  toGrants,
  NO_SERVERS,
  permitsTool,
  listAccessibleServers,
  restrictsServer,
  resolveServerNames,
} from '@toolgate/policy';
import type { KeyAccess } from './report.ts';
import type { KeyRow, LitellmTables, TeamRow } from './source.ts';
import type { ServerMapping } from './upstreams.ts';

function hasExpired({ expires }: KeyRow | ImportedKey): boolean {
  return expires !== null && Date.parse(expires) <= Date.now();
}

function isAdmin(source: LitellmTables, userId: string | null): boolean {
  return source.LiteLLM_UserTable.get(userId)?.user_role === 'proxy_admin';
}

function omitEmptyToolLists(servers: [name: string, tools: string[] | 'all'][]): KeyAccess {
  return Object.fromEntries(servers.filter(([, tools]) => tools.length > 0));
}

/**
 * The access that LiteLLM gives `key` through its own and its team's grants. It is computed from the source rows, not
 * from their translation, so that the report reveals a translation error.
 */
export function getLitellmAccess(
  source: LitellmTables,
  key: KeyRow,
  { before, replacedIds }: ServerMapping,
): KeyAccess {
  const team = source.LiteLLM_TeamTable.get(key.team_id);
  if (key.blocked || team?.blocked || hasExpired(key)) return {};
  const [keyPermission, teamPermission] = [key, team].map((row) =>
    source.LiteLLM_ObjectPermissionTable.get(row?.object_permission_id ?? null),
  );
  if (keyPermission?.mcp_servers.includes(NO_SERVERS)) return {};

  const matchesServer = (name: string, server: ServerPolicyAttributes): boolean =>
    name === ALL_SERVERS || restrictsServer({ name, id: replacedIds.get(name) ?? null }, server);
  const listGroupServerIds = (row: KeyRow | TeamRow | undefined): string[] =>
    row?.access_group_ids.flatMap((id) => source.LiteLLM_AccessGroupTable.get(id)?.access_mcp_server_ids ?? []) ?? [];
  const levels = [
    { row: keyPermission, more: [] },
    { row: teamPermission, more: listGroupServerIds(team) },
  ]
    .map(({ row, more: groupServerIds }) => ({
      names: [...(row?.mcp_servers ?? []), ...Object.keys(row?.mcp_tool_permissions ?? {}), ...groupServerIds],
      groups: row?.mcp_access_groups ?? [],
    }))
    .filter(({ names, groups }) => names.length + groups.length > 0);
  const hasAllServers = isAdmin(source, key.user_id) && !keyPermission?.mcp_servers.length;

  const isGranted = (server: ServerPolicyAttributes): boolean =>
    levels.length > 0 &&
    levels.every(
      ({ names, groups }) =>
        names.some((name) => matchesServer(name, server)) ||
        groups.some((group) => server.access_groups.includes(group)),
    );
  const getAllowedTools = (server: ServerPolicyAttributes): string[] | 'all' => {
    const [keyTools, teamTools] = [keyPermission, teamPermission].map(
      (row) => Object.entries(row?.mcp_tool_permissions ?? {}).find(([name]) => matchesServer(name, server))?.[1],
    );
    if (!teamTools?.length) return keyTools ?? 'all';
    return keyTools?.length ? keyTools.filter((tool) => teamTools.includes(tool)) : teamTools;
  };
  return omitEmptyToolLists(
    before
      .filter(
        (server) =>
          hasAllServers ||
          server.allow_all_keys ||
          isGranted(server) ||
          listGroupServerIds(key).some((id) => matchesServer(id, server)),
      )
      .map((server) => [server.name, getAllowedTools(server)]),
  );
}

export function getToolgateAccess(
  source: LitellmTables,
  key: ImportedKey,
  team: ImportedTeam | undefined,
  { after }: ServerMapping,
): KeyAccess {
  if (key.blocked || team?.blocked || hasExpired(key)) return {};
  const grants = (settings: AccessSettings): Grants =>
    toGrants(resolveServerNames({ settings, serverBindings: [] }, settings, after));
  const principal = {
    key: grants(key.settings),
    team: team ? grants(team.settings) : null,
    unsetMeansAll: isAdmin(source, key.userId),
    delegation: null,
  } as Principal;
  const levels = principal.team ? [principal.key, principal.team] : [principal.key];
  return omitEmptyToolLists(
    listAccessibleServers({ principal, client: BUS_CLIENT }, after).map((server) => {
      const listed = levels
        .flatMap(({ toolPermissions }) => toolPermissions)
        .find((entry) => restrictsServer(entry.server, server));
      return [
        server.name,
        listed?.tools.filter((tool) => levels.every((level) => permitsTool(level, server, tool))) ?? 'all',
      ];
    }),
  );
}
