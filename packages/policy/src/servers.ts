import { ToolgateError } from '@toolgate/contracts';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { Grants, Principal, ServerReference } from '@toolgate/contracts/keys';
import { isAddressAllowed } from './addresses.ts';
import { denyAddress } from './key-constraints.ts';
import { ALLOWED, deny, type Decision, type Denial, type Level, type Requester, type Rule } from './decision.ts';
import { findDenyingLevel } from './levels.ts';
import { memoize, toCachedSet } from './memoize.ts';
import { splitByTeam } from './teams.ts';

export const NO_SERVERS = 'no-mcp-servers';
export const ALL_SERVERS = 'all-proxy-mcpservers';

const SERVER_DENIED = 'User not allowed to call this tool.';

export type ServerIdentity = Pick<ServerPolicyAttributes, 'id' | 'name' | 'alias' | 'formerNames'>;

/** A grant is bound to a server id, so it follows a rename and does not apply to another server that takes the name. */
const indexGrants = memoize((references: readonly ServerReference[]) => ({
  ids: new Set(references.flatMap(({ id }) => id ?? [])),
  unboundNames: new Set(references.flatMap(({ id, name }) => (id === null ? name : []))),
}));

/** A restriction applies to every server that has had the name since it was set, so that no rename removes it. */
export function restrictsServer({ id, name, since = 0 }: ServerReference, server: ServerIdentity): boolean {
  if (id === server.id || name === server.id || name === server.name || name === server.alias) return true;
  return server.formerNames?.some((former) => former.name === name && former.until > since) ?? false;
}

export function deniesAllServers({ servers }: Grants): boolean {
  return servers !== null && indexGrants(servers).unboundNames.has(NO_SERVERS);
}

/** Whether one level grants the server; undefined when it sets neither servers nor groups. */
export function grantsServer(grants: Grants, server: ServerPolicyAttributes): boolean | undefined {
  const { servers, accessGroups } = grants;
  if (servers === null && accessGroups === null) return undefined;
  if (servers !== null) {
    const { ids, unboundNames } = indexGrants(servers);
    if (unboundNames.has(NO_SERVERS)) return false;
    if (ids.has(server.id) || unboundNames.has(ALL_SERVERS)) return true;
    if (unboundNames.has(server.id) || unboundNames.has(server.name)) return true;
    if (server.alias !== undefined && unboundNames.has(server.alias)) return true;
  }
  return accessGroups !== null && server.access_groups.some((group) => toCachedSet(accessGroups).has(group));
}

function denyServer(rule: Rule): Denial {
  return deny(rule, 'server_denied', SERVER_DENIED);
}

function findLevelDenyingServer(principal: Principal, server: ServerPolicyAttributes): Level | undefined {
  if (server.allow_all_keys && !deniesAllServers(principal.key)) return undefined;
  return findDenyingLevel(principal, server, grantsServer);
}

/** Returns one principal for each team of `principal` in which `server` is granted. */
export function listGrantingTeams(principal: Principal, server: ServerPolicyAttributes): Principal[] {
  return splitByTeam(principal).filter((teamPrincipal) => findLevelDenyingServer(teamPrincipal, server) === undefined);
}

export function decideServer({ principal, client }: Requester, server: ServerPolicyAttributes): Decision {
  const level = findLevelDenyingServer(principal, server);
  if (level && !(principal.otherTeams && listGrantingTeams(principal, server).length > 0)) {
    return denyServer(`${level}.mcp_servers`);
  }
  if (principal.delegation?.tools.every(({ serverId }) => serverId !== server.id)) return denyServer('key.tools');
  if (server.disabled) return denyServer('server.disabled');
  if (!server.available_on_public_internet && !client.internal) {
    return denyServer('server.available_on_public_internet');
  }
  if (!isAddressAllowed(server.allowed_ips, client.address)) return denyAddress('server.allowed_ips', client.address);
  return ALLOWED;
}

/** Access to a server includes its prompts and resources, except for a child key, which has only its listed tools. */
export function decidePromptsAndResources(requester: Requester, server: ServerPolicyAttributes): Decision {
  return requester.principal.delegation ? denyServer('key.tools') : decideServer(requester, server);
}

export function listAccessibleServers<Server extends ServerPolicyAttributes>(
  requester: Requester,
  servers: readonly Server[],
): Server[] {
  return servers.filter((server) => decideServer(requester, server).allowed);
}

/** The same error for a server that is not granted and for one that does not exist. */
export function createServerDeniedError(accessibleServers: readonly ServerIdentity[]): ToolgateError {
  const names = accessibleServers.map(({ name }) => name).toSorted();
  return new ToolgateError('server_denied', `${SERVER_DENIED} Allowed MCP servers: [${names.join(', ')}]`);
}

/**
 * Narrows the accessible servers to a scoped URL or `x-mcp-servers`. Each name in `scope` is a server's alias, name or
 * id, ignoring case, or else an access group. Unmatched names are ignored, unless no name matches.
 */
export function narrowToScope<Server extends ServerPolicyAttributes>(
  accessibleServers: readonly Server[],
  scope: readonly string[] | undefined,
): readonly Server[] {
  if (!scope?.length) return accessibleServers;
  const requestedNames = new Set(scope.map((name) => name.toLowerCase()));
  const listNames = ({ id, name, alias }: Server): string[] =>
    [id, name, alias ?? id].map((text) => text.toLowerCase());
  const groups = requestedNames.difference(new Set(accessibleServers.flatMap(listNames)));
  const narrowed = accessibleServers.filter(
    (server) =>
      listNames(server).some((name) => requestedNames.has(name)) ||
      server.access_groups.some((group) => groups.has(group.toLowerCase())),
  );
  if (narrowed.length > 0) return narrowed;
  throw new ToolgateError(
    'forbidden',
    `The key is not allowed to access the requested MCP servers: ${scope.join(', ')}`,
  );
}
