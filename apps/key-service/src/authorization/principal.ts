import { hash } from 'node:crypto';
import type { Limit, Principal, UserRole } from '@toolgate/contracts/keys';
import { toGrants, createReferenceResolver, type BoundAccessSettings } from '@toolgate/policy';
import { getModelGrant, getKeyModelGrant } from '../access-settings/model-grants.ts';
import type { Key } from '../storage/key.ts';
import type { Team } from '../storage/team.ts';

export function listLimits(level: Limit['level'], id: string, access: BoundAccessSettings): Limit[] {
  const { rpm_limit, mcp_rpm_limit, max_parallel_requests } = access.settings;
  const resolveReference = createReferenceResolver(access);
  const createLimit = (kind: Limit['kind'], max: number | null | undefined, server: Limit['server'] = null): Limit[] =>
    typeof max === 'number' ? [{ kind, level, limitSubject: `${level}:${id}`, server, max }] : [];
  return [
    ...createLimit('parallel', max_parallel_requests),
    ...Object.entries(mcp_rpm_limit ?? {}).flatMap(([name, max]) =>
      createLimit('requests', max, resolveReference(name)),
    ),
    ...createLimit('requests', rpm_limit),
  ];
}

function addAccessId(principal: Omit<Principal, 'accessId'>): Principal {
  const { unsetMeansAll, key, team, otherTeams, delegation } = principal;
  return {
    ...principal,
    accessId: hash('sha256', JSON.stringify([unsetMeansAll, key, team, otherTeams, delegation]), 'base64url'),
  };
}

/** A key with the team and user data that its principal is built from. */
export interface KeyContext {
  key: Key;
  team: Team | null;
  /** The user's role, or null if the key does not act as its user. */
  role: UserRole | null;
  isUserBlocked?: boolean;
}

export function createPrincipal({ key, team, role }: KeyContext, inheritsServers: boolean): Principal {
  const grants = toGrants(key.access);
  if (team && !inheritsServers && grants.accessGroups === null) grants.servers ??= [];
  const userId = key.actsAsUser ? key.userId : null;
  const canManage = key.allowedRoutes.length === 0;
  return addAccessId({
    id: key.token,
    rootId: key.lineage?.rootId ?? key.id,
    alias: key.alias,
    role: canManage || role === 'internal_user_viewer' ? role : null,
    userId,
    connectionScopeId: key.connectionScopeId,
    teamId: key.teamId,
    owners: [userId && `user:${userId}`, key.teamId && `team:${key.teamId}`, `key:${key.id}`].filter(
      (owner) => owner !== null,
    ),
    expiresAt: key.expires?.getTime() ?? null,
    toolSearch: key.access.settings.object_permission?.mcp_tool_search_enabled ?? false,
    unsetMeansAll: role === 'proxy_admin',
    key: grants,
    team: team && toGrants(team.access),
    delegation: null,
    models: { key: getKeyModelGrant(key), team: team && getModelGrant(team.modelSettings) },
    limits: [...listLimits('key', key.id, key.access), ...(team ? listLimits('team', team.id, team.access) : [])],
  });
}

/** The principal of a signed-in user, who can be in several teams. The rate limits of every team apply. */
export function createMultiTeamPrincipal(
  key: Key,
  [team, ...others]: Team[],
  role: UserRole,
  inheritsServers: boolean,
): Principal {
  const first = createPrincipal(
    { key: { ...key, teamId: team?.id ?? null }, team: team ?? null, role },
    inheritsServers,
  );
  if (others.length === 0) return first;
  return addAccessId({
    ...first,
    otherTeams: others.map(({ id, access, modelSettings }) => ({
      id,
      grants: toGrants(access),
      models: getModelGrant(modelSettings),
    })),
    owners: [...first.owners, ...others.map(({ id }) => `team:${id}`)],
    limits: [...first.limits, ...others.flatMap(({ id, access }) => listLimits('team', id, access))],
  });
}

/** A child key has the grants and limits of its root key, narrowed to the delegated tools, agents and skills. */
export function createChildPrincipal(
  root: Principal,
  child: Key,
  { tools, agents, skills }: NonNullable<Key['delegation']>,
): Principal {
  return addAccessId({
    ...root,
    alias: null,
    role: null,
    toolSearch: child.access.settings.object_permission?.mcp_tool_search_enabled ?? false,
    delegation: { tools, agents, skills },
    models: { ...root.models, key: { ...root.models.key, names: [] } },
  });
}
