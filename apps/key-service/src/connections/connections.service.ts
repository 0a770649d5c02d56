import { hash } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import { RoutingOperations, type ServerDefinition } from '@toolgate/contracts/catalog';
import {
  usesConnectedAccounts,
  type ConnectionOperations,
  type ConnectionView,
  type FlowCallback,
  type FlowStart,
} from '@toolgate/contracts/keys';
import { decideServer, findServer, listAccessibleServers } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { createForbiddenError } from '../authorization/management-principal.ts';
import { CodeFlowService } from '../oauth/code-flow.service.ts';
import { getOAuthErrorCode, toProviderError } from '../oauth/provider-http.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import { createUser } from '../storage/user-changes.ts';
import { createDefaultUser } from '../storage/user.ts';
import {
  createConnectionChange,
  describeProvider,
  parseTokens,
  type Connection,
  type Grant,
  type ConnectionOwner,
} from '../storage/connection.ts';
import { OAuthDiscoveryService } from './oauth-discovery.service.ts';

type ConnectionFlowContext = Pick<Grant, 'url' | 'registrationId'> & { serverId: string };

/** A key with no role, such as a child key, can use its user's connections but cannot manage them. */
function getConnectionOwner({ principal: { role, userId, connectionScopeId } }: Caller): ConnectionOwner {
  if (role !== null && userId !== null && connectionScopeId !== undefined) return { userId, connectionScopeId };
  throw createForbiddenError('Connections belong to a user. Sign in, or use a key that has a user role.');
}

function getFlowPurpose({ userId, connectionScopeId }: ConnectionOwner): string {
  return `connect as ${connectionScopeId} ${userId}`;
}

function toConnectionResponse(
  server: Pick<ServerDefinition, 'id' | 'name' | 'description'>,
  connection?: Connection,
): ConnectionView {
  return {
    server_id: server.id,
    server_name: server.name,
    description: server.description ?? null,
    connected_at: connection?.createdAt.toISOString() ?? null,
    scopes: connection?.grant.scopes ?? [],
  };
}

/** Manages users' OAuth connections to upstream servers. No response contains a token. */
@Injectable()
export class ConnectionsService implements OnModuleInit {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly discovery: OAuthDiscoveryService,
    private readonly oauthFlow: CodeFlowService,
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): Promise<void> {
    return this.transactions.repositories.connections.reencrypt();
  }

  /** A connection stays listed after its server is denied or deleted, so that the user can disconnect it. */
  async list(caller: Caller): Promise<ConnectionView[]> {
    const stored = await this.transactions.repositories.connections.list(getConnectionOwner(caller));
    const connections = new Map(stored.map((connection) => [connection.serverId, connection]));
    const servers = await this.listServers();
    const views = servers.flatMap((server) => {
      const connection = connections.get(server.id);
      connections.delete(server.id);
      if (!decideServer(caller, server).allowed) return connection ? toConnectionResponse(server, connection) : [];
      return toConnectionResponse(server, connection?.grant.url === server.url ? connection : undefined);
    });
    const orphans = [...connections].map(([id, connection]) => toConnectionResponse({ id, name: id }, connection));
    return [...views, ...orphans].toSorted((a, b) => a.server_name.localeCompare(b.server_name));
  }

  async start(caller: Caller, request: RequestOf<typeof ConnectionOperations.start>): Promise<FlowStart> {
    const owner = getConnectionOwner(caller);
    if ((request.user_id ?? owner.userId) !== owner.userId) {
      throw createForbiddenError(
        'This link was made for someone else. Sign in as them, or use a link of your own.',
        'user_id',
      );
    }
    const server = await this.requireServer(caller, request.server_id);
    const { public_url } = this.settings.current.toolgate;
    if (!public_url) throw new ToolgateError('invalid_request', 'An admin must first set toolgate.public_url.');
    const redirectUrl = `${public_url}/ui/connections`;
    try {
      const { party, scope, registrationId } = await this.discovery.resolveClient(server, redirectUrl);
      const context: ConnectionFlowContext = { serverId: server.id, url: server.url, registrationId };
      return await this.oauthFlow.begin(getFlowPurpose(owner), {
        party,
        redirectUrl,
        scope,
        context,
        authorizationParams: server.authorization_params,
      });
    } catch (error) {
      throw toProviderError(describeProvider(server.name), error);
    }
  }

  async finish(caller: Caller, callback: FlowCallback): Promise<ConnectionView> {
    const owner = getConnectionOwner(caller);
    const flow = this.oauthFlow.resume<ConnectionFlowContext>(getFlowPurpose(owner), callback);
    const { serverId, url, registrationId } = flow.context;
    const server = await this.requireServer(caller, serverId);
    const tokens = await this.oauthFlow.exchange(flow, callback).catch(async (error: unknown) => {
      if (registrationId && getOAuthErrorCode(error) === 'invalid_client') {
        await this.transactions.repositories.connections.deleteClient(registrationId);
      }
      throw toProviderError(describeProvider(server.name), error);
    });
    const scopes = (tokens.scope ?? flow.scope).split(/[ ,]/).filter(Boolean);
    const id = { ...owner, serverId };
    return this.transactions.commit(caller, async (unitOfWork) => {
      // A key's user need not exist.
      if (!(await unitOfWork.users.find(id.userId))) await createUser(unitOfWork, createDefaultUser(id.userId));
      await unitOfWork.connections.put(id, { ...parseTokens(tokens), url, party: flow.party, registrationId, scopes });
      unitOfWork.recordChange(createConnectionChange('new', id));
      return toConnectionResponse(server, await unitOfWork.connections.find(id));
    });
  }

  async disconnect(caller: Caller, serverId: string): Promise<{ revoked: boolean }> {
    const id = { ...getConnectionOwner(caller), serverId };
    const { grant } = await this.transactions.commit(caller, async ({ connections, recordChange }) => {
      const connection = await connections.find(id);
      if (!connection) throw new ToolgateError('not_found', 'You have no account connected on this server.');
      await connections.deleteById(id);
      recordChange(createConnectionChange('delete', id));
      return connection;
    });
    return {
      revoked: await this.oauthFlow.revoke(grant.party, grant.refreshToken ?? grant.accessToken).catch(() => false),
    };
  }

  async getFingerprint(userId: string): Promise<string> {
    const connections = await this.transactions.repositories.connections.list({ userId });
    const versions = connections.map(({ serverId, createdAt }) => `${serverId} ${createdAt.getTime()}`);
    return hash('sha256', JSON.stringify(versions.toSorted()), 'base64url');
  }

  private async listServers(): Promise<ServerDefinition[]> {
    return (await this.bus.request(RoutingOperations.definitions, {})).filter(usesConnectedAccounts);
  }

  private async requireServer(caller: Caller, name: string): Promise<ServerDefinition> {
    const server = findServer(listAccessibleServers(caller, await this.listServers()), name);
    if (server) return server;
    throw new ToolgateError('not_found', 'server_id matches no accessible server that uses personal accounts.', {
      param: 'server_id',
    });
  }
}
