import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, TaggedCache } from '@toolgate/messaging';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import { RoutingOperations, ToolOperations, type Route, type ServerDefinition } from '@toolgate/contracts/catalog';
import type { CallOperations } from '@toolgate/contracts/executor';
import { usesConnectedAccounts } from '@toolgate/contracts/keys';
import {
  decideServer,
  decideToolOnAllowedServer,
  narrowToScope,
  listAccessibleServers,
  createServerDeniedError,
} from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { AccountTokenCache } from '../credentials/account-token.cache.ts';
import { ServerCache, type ServerIndex } from './server.cache.ts';

const ROUTE_CACHE_SIZE = 20_000;
const MAX_NAME_LENGTH = 1_024;
const SUGGESTION_TIMEOUT_MS = 2_000;

export interface RoutedTool {
  server: ServerDefinition;
  route: Route;
}

type ToolReference = Pick<RequestOf<typeof CallOperations.call>, 'name' | 'server' | 'scope' | 'headers'>;

/** Returns the text before the first dash. It is only a hint for lookups and errors: the catalog resolves names. */
function getNamePrefix(name: string): string {
  return name.slice(0, Math.max(0, name.indexOf('-')));
}

/** Resolves a tool name among a key's servers. Inaccessible and nonexistent servers produce the same error. */
@Injectable()
export class ToolRouter {
  private readonly routes: TaggedCache<Route[]>;

  constructor(
    private readonly servers: ServerCache,
    private readonly accounts: AccountTokenCache,
    private readonly bus: Bus,
    feeds: ChangeFeedRegistry,
  ) {
    this.routes = new TaggedCache(feeds.get('catalog'), ROUTE_CACHE_SIZE);
  }

  /** The synchronous fast path: a cached name with exactly one route, on a server that the key may access. */
  peek(caller: Caller, { name, server: namedServer, scope }: ToolReference): RoutedTool | undefined {
    const routes = namedServer === undefined && !scope?.length ? this.routes.peek(`\n${name}`) : undefined;
    const route = routes?.length === 1 ? routes[0] : undefined;
    const server = route && this.servers.peek()?.byId.get(route.serverId);
    return route && server && !server.perCaller && decideServer(caller, server).allowed ? { server, route } : undefined;
  }

  /** Authorizes access to the tool's server. The caller must still authorize the tool. */
  async resolve(caller: Caller, requested: ToolReference): Promise<RoutedTool> {
    const servers = await this.servers.getIndex();
    const inScope = narrowToScope(listAccessibleServers(caller, servers.all), requested.scope);
    const prefixedServer = servers.byPrefix.get(getNamePrefix(requested.name));
    const namedServer = requested.server === undefined ? undefined : findServer(servers, requested.server);
    const requestedServer = requested.server === undefined ? prefixedServer : namedServer;
    const isInScope = requestedServer !== undefined && inScope.includes(requestedServer);
    if (requested.server !== undefined && !isInScope) throw createDenialError(caller, requestedServer, inScope);

    const singleServer =
      namedServer ??
      (isInScope && requestedServer.perCaller ? requestedServer : inScope.length === 1 ? inScope[0] : undefined);
    const isIntended =
      singleServer !== undefined && (singleServer === requestedServer || !requested.name.includes('-'));
    const accountServer = isIntended && usesConnectedAccounts(singleServer) ? singleServer : undefined;
    // Without a connected account the server's tools are unknown, so any name throws `account_not_connected`.
    if (accountServer) await this.accounts.getToken(caller.principal, accountServer);
    const filterInScope = (routes: Route[]): RoutedTool[] =>
      routes.flatMap((route) => {
        const server = servers.byId.get(route.serverId);
        return server && inScope.includes(server) ? { server, route } : [];
      });
    let targets =
      namedServer || singleServer?.perCaller
        ? []
        : filterInScope(await this.lookUpRoutes(caller, requested, undefined));
    if (targets.length === 0 && singleServer)
      targets = filterInScope(await this.lookUpRoutes(caller, requested, singleServer));

    const allowed = targets.filter(
      ({ server, route }) => decideToolOnAllowedServer(caller.principal, server, route.attributes).allowed,
    );
    if (allowed.length > 1) {
      const names = allowed.map(({ route }) => route.name).toSorted();
      throw new ToolgateError(
        'tool_not_found',
        `Tool '${requested.name}' is on several servers. Call one of: ${names.join(', ')}.`,
      );
    }
    const target = allowed[0] ?? targets[0];
    if (target) return target;
    // The lookup may have revealed that the account's token is revoked.
    if (accountServer) await this.accounts.getToken(caller.principal, accountServer);
    const nearest = inScope.length === 0 ? [] : await this.suggestNames(caller, requested);
    if (!isInScope && (inScope.length === 0 || requested.name.includes('-')))
      throw createDenialError(caller, requestedServer, inScope, nearest);
    const advice = nearest.length > 0 ? `. Nearest names: ${nearest.join(', ')}` : '';
    throw new ToolgateError('tool_not_found', `Tool '${requested.name.slice(0, MAX_NAME_LENGTH)}' not found${advice}`);
  }

  private async lookUpRoutes(
    caller: Caller,
    { name, headers }: ToolReference,
    server: ServerDefinition | undefined,
  ): Promise<Route[]> {
    if (name.length > MAX_NAME_LENGTH) return [];
    const request = { name, serverId: server?.id };
    if (server?.perCaller) {
      const { id: keyId, rootId, userId, connectionScopeId } = caller.principal;
      return this.bus.request(RoutingOperations.resolve, {
        ...request,
        caller: { keyId, rootId, userId, connectionScopeId, headers },
      });
    }
    return this.routes.get(`${server ? JSON.stringify(server.id) : ''}\n${name}`, async () => {
      const routes = await this.bus.request(RoutingOperations.resolve, request);
      // An unprefixed or unknown name may later resolve to a tool of any server.
      const owner = routes.length === 1 && routes[0]?.name === name ? routes[0].serverId : undefined;
      return { value: routes, tags: ['servers', owner === undefined ? 'tools' : `tools:${owner}`] };
    });
  }

  /** Suggestions are optional, so they are omitted if the catalog fails or times out. */
  private async suggestNames(caller: Caller, { name, server, scope }: ToolReference): Promise<string[]> {
    const request = { name: name.slice(0, MAX_NAME_LENGTH), scope: server === undefined ? scope : [server] };
    const options = { caller, timeoutMs: SUGGESTION_TIMEOUT_MS };
    return (await this.bus.request(ToolOperations.suggest, request, options).catch(() => ({ names: [] }))).names;
  }
}

function findServer({ byId, all }: ServerIndex, namedServer: string): ServerDefinition | undefined {
  return byId.get(namedServer) ?? all.find(({ name, alias }) => name === namedServer || alias === namedServer);
}

/**
 * Reports an address restriction as such. The message must match LiteLLM's, so suggestions are returned in
 * `data.nearest`.
 */
function createDenialError(
  caller: Caller,
  server: ServerDefinition | undefined,
  inScope: readonly ServerDefinition[],
  nearest: string[] = [],
): ToolgateError {
  const decision = server && decideServer(caller, server);
  const { code, message } =
    decision?.allowed === false && decision.code !== 'server_denied' ? decision : createServerDeniedError(inScope);
  return new ToolgateError(code, message, nearest.length > 0 ? { data: { nearest } } : {});
}
