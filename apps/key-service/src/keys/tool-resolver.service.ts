import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { RoutingOperations, type Route, type ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import { decideServer, decideTool, type Decision, type Requester } from '@toolgate/policy';

const REGISTRY_NAME = /^(?<kind>agent|skill):(?<name>.+)$/;

export function parseRegistryName(toolName: string): { kind: 'agent' | 'skill'; name: string } | undefined {
  return REGISTRY_NAME.exec(toolName)?.groups as ReturnType<typeof parseRegistryName>;
}

export interface ToolCandidate {
  server: ServerPolicyAttributes;
  route: Route;
  decision: Decision;
}

@Injectable()
export class ToolResolverService {
  constructor(private readonly bus: Bus) {}

  /** Returns the tools that match `name`, each with the access decision for `requester`. */
  async resolve(
    requester: Requester,
    name: string,
    servers: readonly ServerPolicyAttributes[],
  ): Promise<ToolCandidate[]> {
    const { id: keyId, rootId, userId, connectionScopeId } = requester.principal;
    const perCaller = servers.find((server) => server.perCaller && name.startsWith(`${server.prefix}-`));
    const isAccessible = perCaller && decideServer(requester, perCaller).allowed;
    const request = isAccessible
      ? { name, serverId: perCaller.id, caller: { keyId, rootId, userId, connectionScopeId } }
      : { name };
    const routes = await this.bus.request(RoutingOperations.resolve, request);
    return routes.flatMap((route) => {
      const server = servers.find(({ id }) => id === route.serverId);
      return server ? { server, route, decision: decideTool(requester, server, route.attributes) } : [];
    });
  }
}
