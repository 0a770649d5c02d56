import {
  compileToolPatterns,
  type ServerPolicyAttributes,
  type ToolPolicyAttributes,
} from '@toolgate/contracts/catalog';
import type { Grants, Principal } from '@toolgate/contracts/keys';
import { ALLOWED, deny, type Decision, type Denial, type Level, type Requester, type Rule } from './decision.ts';
import { findDenyingLevel } from './levels.ts';
import { memoize } from './memoize.ts';
import { decideServer, listGrantingTeams, restrictsServer } from './servers.ts';
import { compileRestrictionList, matchesAllowList, matchesRestrictionList } from './tool-lists.ts';

const getPermissionMatcher = memoize(compileToolPatterns);

/** An index, since a key may restrict hundreds of servers and `permitsTool` runs for each of their tools. */
const indexToolPermissions = memoize((entries: Grants['toolPermissions']) => {
  const index = new Map<string, Grants['toolPermissions']>();
  for (const entry of entries) {
    const { id, name } = entry.server;
    for (const key of new Set([name, id ?? name])) index.set(key, [...(index.get(key) ?? []), entry]);
  }
  return index;
});

export function permitsTool({ toolPermissions }: Grants, server: ServerPolicyAttributes, tool: string): boolean {
  if (toolPermissions.length === 0) return true;
  const index = indexToolPermissions(toolPermissions);
  const { id, name, alias = name, formerNames = [] } = server;
  return [id, name, alias, ...formerNames.map((former) => former.name)].every(
    (key) =>
      index
        .get(key)
        ?.every((entry) => !restrictsServer(entry.server, server) || getPermissionMatcher(entry.tools)(tool)) ?? true,
  );
}

function grantsScope({ scopes }: Grants, scope: string): boolean | undefined {
  return scopes?.includes(scope);
}

function denyByServer(rule: Rule, server: ServerPolicyAttributes, tool: ToolPolicyAttributes): Denial {
  const message = `Tool ${tool.name} is not allowed for server ${server.name}. Ask a proxy admin to allow it.`;
  return deny(rule, 'tool_denied', message);
}

function denyByKey(rule: Rule, server: ServerPolicyAttributes, tool: ToolPolicyAttributes, reason: string): Denial {
  const message = `Tool '${tool.name}' is not allowed for your key/team on server '${server.name}'. ${reason}`;
  return deny(rule, 'tool_denied', message);
}

function findLevelDenial(
  level: Level,
  grants: Grants | null,
  server: ServerPolicyAttributes,
  tool: ToolPolicyAttributes,
): Denial | undefined {
  if (!grants) return undefined;
  if (!permitsTool(grants, server, tool.name)) {
    return denyByKey(`${level}.mcp_tool_permissions`, server, tool, 'Ask a proxy admin for access.');
  }
  if (grants.readOnly && !tool.readOnly) {
    return denyByKey(`${level}.read_only`, server, tool, `The ${level} may use only tools marked read-only.`);
  }
  return undefined;
}

/** Decides access to a tool, including access to its server. Listing, search and calls all use it. */
export function decideTool(requester: Requester, server: ServerPolicyAttributes, tool: ToolPolicyAttributes): Decision {
  const serverDecision = decideServer(requester, server);
  return serverDecision.allowed ? decideToolOnAllowedServer(requester.principal, server, tool) : serverDecision;
}

/** For a loop over the tools of a server that `decideServer` has allowed. */
export function decideToolOnAllowedServer(
  principal: Principal,
  server: ServerPolicyAttributes,
  tool: ToolPolicyAttributes,
): Decision {
  if (!principal.otherTeams) return decideInOneTeam(principal, server, tool);
  // The same team must grant both the server and the tool, so that two teams' grants never combine into more access.
  const decisions = listGrantingTeams(principal, server).map((teamPrincipal) =>
    decideInOneTeam(teamPrincipal, server, tool),
  );
  return (
    decisions.find(({ allowed }) => allowed) ??
    decisions[0] ??
    denyByKey('team.mcp_servers', server, tool, 'None of your teams has this server.')
  );
}

function decideInOneTeam(principal: Principal, server: ServerPolicyAttributes, tool: ToolPolicyAttributes): Decision {
  if (tool.withheld) return denyByServer('tool.withheld', server, tool);
  if (matchesRestrictionList(server.disallowed_tools, server, tool.name)) {
    return denyByServer('server.disallowed_tools', server, tool);
  }
  if (server.allowed_tools.length > 0 && !matchesAllowList(server.allowed_tools, server, tool.name)) {
    return denyByServer('server.allowed_tools', server, tool);
  }
  if (server.read_only && !tool.readOnly) return denyByServer('server.read_only', server, tool);
  const denial =
    findLevelDenial('team', principal.team, server, tool) ?? findLevelDenial('key', principal.key, server, tool);
  if (denial) return denial;
  for (const scope of tool.requiredScopes) {
    const level = findDenyingLevel(principal, scope, grantsScope);
    if (level) return denyByKey(`${level}.scopes`, server, tool, `It needs the scope '${scope}'.`);
  }
  if (principal.delegation?.tools.every(({ serverId, name }) => serverId !== server.id || name !== tool.name)) {
    return denyByKey('key.tools', server, tool, 'This child key may use only the tools that it was created with.');
  }
  return ALLOWED;
}

type ServerWithParameterRules = ServerPolicyAttributes & { allowed_params: Record<string, string[]> };

const getParameterRules = memoize((server: ServerWithParameterRules) =>
  Object.entries(server.allowed_params).map(([pattern, allowed]) => ({
    matches: compileRestrictionList([pattern], server),
    allowed,
  })),
);

export function decideArguments(server: ServerWithParameterRules, tool: string, toolArguments: object): Decision {
  for (const { matches, allowed } of getParameterRules(server)) {
    if (!matches(tool)) continue;
    const deniedParameters = Object.keys(toolArguments).filter((parameter) => !allowed.includes(parameter));
    if (deniedParameters.length === 0) continue;
    const message = `Parameters [${deniedParameters.join(', ')}] are not allowed for tool ${tool}. Allowed parameters: [${allowed.join(', ')}].`;
    return deny('server.allowed_params', 'tool_denied', message);
  }
  return ALLOWED;
}
