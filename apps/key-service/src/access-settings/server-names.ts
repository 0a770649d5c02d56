import { ToolgateError } from '@toolgate/contracts';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { AccessSettings } from '@toolgate/contracts/keys';
import {
  ALL_SERVERS,
  findServer,
  NO_SERVERS,
  createReferenceResolver,
  listRestrictedServerNames,
  listServerNames,
  type BoundAccessSettings,
} from '@toolgate/policy';

/** The server names that `sent` restricts by tool list or rate limit and `before` does not. */
export function listNewlyRestrictedServers(sent: AccessSettings, before: AccessSettings = {}): string[] {
  const current = new Set(listRestrictedServerNames(before));
  return listRestrictedServerNames(sent).filter((name) => !current.has(name));
}

/** An unknown server name is an error in a restriction, where a typo would widen access. In a grant it is a warning. */
export function rejectUnknownRestrictions(
  sent: AccessSettings,
  before: AccessSettings,
  after: BoundAccessSettings,
): void {
  const resolveReference = createReferenceResolver(after);
  const name = listNewlyRestrictedServers(sent, before).find((each) => resolveReference(each).id === null);
  if (name === undefined) return;
  const param = Object.hasOwn(sent.mcp_rpm_limit ?? {}, name)
    ? 'mcp_rpm_limit'
    : 'object_permission.mcp_tool_permissions';
  throw new ToolgateError('invalid_request', `${param}: no MCP server is named '${name}'.`, { param });
}

export function listServerWarnings(
  sent: AccessSettings,
  after: BoundAccessSettings,
  servers: readonly ServerPolicyAttributes[],
): string[] {
  const resolveReference = createReferenceResolver(after);
  const byId = new Map<string | null, ServerPolicyAttributes>(servers.map((server) => [server.id, server]));
  return [...new Set(listServerNames(sent))].flatMap((name) => {
    if (name === NO_SERVERS || name === ALL_SERVERS) return [];
    const boundServer = byId.get(resolveReference(name).id);
    if (!boundServer) return `No MCP server is named '${name}', so that grant matches nothing.`;
    const serverWithSameName = findServer(servers, name);
    if (!serverWithSameName || serverWithSameName === boundServer) return [];
    return `'${name}' still means the server that is now named '${boundServer.name}'. For the other one, use its id, ${serverWithSameName.id}.`;
  });
}
