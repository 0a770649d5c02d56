import type { AccessSettings, Grants, ServerReference } from '@toolgate/contracts/keys';
import type { ServerIdentity } from './servers.ts';

/** The settings of a key or team as sent, and the server id that each server name resolved to at that time. */
export interface BoundAccessSettings {
  settings: AccessSettings;
  serverBindings: ServerReference[];
}

export function findServer<Server extends ServerIdentity>(
  servers: readonly Server[],
  name: string,
): Server | undefined {
  return (
    servers.find((server) => server.id === name) ??
    servers.find((server) => server.name === name) ??
    servers.find((server) => server.alias === name)
  );
}

export function listRestrictedServerNames({ object_permission, mcp_rpm_limit }: AccessSettings): string[] {
  return [...Object.keys(object_permission?.mcp_tool_permissions ?? {}), ...Object.keys(mcp_rpm_limit ?? {})];
}

export function listServerNames(settings: AccessSettings): string[] {
  return [...(settings.object_permission?.mcp_servers ?? []), ...listRestrictedServerNames(settings)];
}

export function createReferenceResolver({ serverBindings }: BoundAccessSettings): (name: string) => ServerReference {
  const byName = new Map(serverBindings.map((binding) => [binding.name, binding]));
  return (name) => byName.get(name) ?? { name, id: null };
}

/** Returns when a server last stopped using `name`. A restriction does not apply to names dropped by that time. */
function findLastRename(servers: readonly ServerIdentity[], name: string): Pick<ServerReference, 'since'> {
  const formerUses = servers.flatMap(({ formerNames = [] }) => formerNames.filter((former) => former.name === name));
  return formerUses.length > 0 ? { since: Math.max(...formerUses.map(({ until }) => until)) } : {};
}

/**
 * Binds each server name in `sent` to the server that has it. An existing binding is kept while its server exists, so
 * sending a key back unchanged never moves a grant.
 */
export function resolveServerNames(
  access: BoundAccessSettings,
  sent: AccessSettings,
  servers: readonly ServerIdentity[],
): BoundAccessSettings {
  const previousBindings = new Map(access.serverBindings.map((binding) => [binding.name, binding]));
  const sentNames = new Set(listServerNames(sent));
  const existing = new Set<string | null>(servers.map(({ id }) => id));
  const serverBindings = [...new Set(listServerNames(access.settings))].map((name): ServerReference => {
    const previousBinding = previousBindings.get(name);
    const canRebind = sentNames.has(name) && !(previousBinding && existing.has(previousBinding.id));
    const namedServer = canRebind ? findServer(servers, name) : undefined;
    if (!namedServer) return previousBinding ?? { name, id: null };
    return previousBinding
      ? { ...previousBinding, id: namedServer.id }
      : { name, id: namedServer.id, ...findLastRename(servers, name) };
  });
  // Keep a restriction's binding even without a server id, or sending it back would count as a new restriction.
  const restricted = new Set(listRestrictedServerNames(access.settings));
  return {
    settings: access.settings,
    serverBindings: serverBindings.filter(({ name, id }) => id !== null || restricted.has(name)),
  };
}

export function toGrants(access: BoundAccessSettings): Grants {
  const { object_permission: permission, scopes, read_only, allowed_ips } = access.settings;
  const reference = createReferenceResolver(access);
  return {
    servers: permission?.mcp_servers?.map(reference) ?? null,
    accessGroups: permission?.mcp_access_groups ?? null,
    toolPermissions: Object.entries(permission?.mcp_tool_permissions ?? {}).map(([name, tools]) => ({
      server: reference(name),
      tools,
    })),
    agents: permission?.agents ?? null,
    agentGroups: permission?.agent_access_groups ?? null,
    skills: permission?.skills ?? null,
    scopes: scopes ?? null,
    readOnly: read_only ?? false,
    allowedIps: allowed_ips?.length ? allowed_ips : null,
  };
}
