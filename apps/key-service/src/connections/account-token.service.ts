import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { AccountServer, AccountToken, ConnectionOperations } from '@toolgate/contracts/keys';
import { CodeFlowService, type OAuthClientConfig } from '../oauth/code-flow.service.ts';
import { getOAuthErrorCode, PROVIDER_TIMEOUT_MS, toProviderError } from '../oauth/provider-http.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import {
  createConnectionChange,
  describeProvider,
  parseTokens,
  type Connection,
  type Grant,
  type Tokens,
} from '../storage/connection.ts';

/** Much longer than a refresh can take, so a lease expires only if its replica has crashed. */
const LEASE_DURATION_MS = PROVIDER_TIMEOUT_MS * 4;
const REFRESH_WAIT_TIMEOUT_MS = PROVIDER_TIMEOUT_MS * 2;
const POLL_INTERVAL_MS = 100;
const RETRY_DELAY_MS = 5_000;

function toAccountToken({ accessToken, renewAt }: Tokens): AccountToken {
  return { accessToken, renewAt };
}

function isPast(time: number | null): boolean {
  return time !== null && time <= Date.now();
}

/** Returns the old token with a short `renewAt`, for use while its refresh is in progress or has failed. */
function toProvisionalToken({ accessToken, expiresAt }: Tokens): AccountToken {
  return { accessToken, renewAt: Math.min(Date.now() + RETRY_DELAY_MS, expiresAt ?? Infinity) };
}

/** An admin may have changed the client's secret since the user connected. */
function getClientConfig({ party }: Grant, { client_id, client_secret }: AccountServer): OAuthClientConfig {
  const isSameClient = client_id === party.clientInformation.client_id;
  return isSameClient ? { ...party, clientInformation: { client_id, client_secret } } : party;
}

/**
 * Provides a user's upstream access token to the executor. Providers revoke the grant when a refresh token is reused,
 * so one replica acquires a lease on the row and refreshes outside any transaction, while the others poll for the
 * result.
 */
@Injectable()
export class AccountTokenService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly oauthFlow: CodeFlowService,
  ) {}

  async getAccessToken({
    userId,
    connectionScopeId,
    server,
    rejectedToken,
  }: RequestOf<typeof ConnectionOperations.token>): Promise<AccountToken | null> {
    const { connections } = this.transactions.repositories;
    let initialRevision: string | undefined;
    for (const deadline = Date.now() + REFRESH_WAIT_TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_INTERVAL_MS)) {
      const connection = await connections.find({ userId, connectionScopeId, serverId: server.id });
      if (!connection || connection.grant.url !== server.url) return null;
      const { grant, revision } = connection;
      const isRejected = grant.accessToken === rejectedToken;
      initialRevision ??= revision;
      if (revision !== initialRevision || (!isRejected && !isPast(grant.renewAt))) return toAccountToken(grant);
      if (await connections.acquireLease(connection, LEASE_DURATION_MS))
        return this.refresh(connection, server, isRejected);
      if (!isRejected && !isPast(grant.expiresAt)) return toProvisionalToken(grant);
    }
    throw new ToolgateError(
      'unavailable',
      `Your token for server '${server.name}' is being renewed. Try again shortly.`,
      {
        retryAfterSeconds: 5,
      },
    );
  }

  private async refresh(
    connection: Connection,
    server: AccountServer,
    isRejected: boolean,
  ): Promise<AccountToken | null> {
    const { connections } = this.transactions.repositories;
    const { grant } = connection;
    let tokens: Tokens | undefined;
    try {
      const response =
        grant.refreshToken && (await this.oauthFlow.refresh(getClientConfig(grant, server), grant.refreshToken));
      if (response) tokens = parseTokens(response);
    } catch (error) {
      // Keep the connection unless a dynamically registered client is invalid: an admin can correct a configured one.
      if (!grant.registrationId || getOAuthErrorCode(error) !== 'invalid_client') {
        await connections.releaseLease(connection);
        if (isRejected || isPast(grant.expiresAt)) throw toProviderError(describeProvider(server.name), error);
        return toProvisionalToken(grant);
      }
      await connections.deleteClient(grant.registrationId);
    }
    if (!tokens) return this.deleteRevokedConnection(connection);
    await connections.renew(connection, { ...grant, ...tokens });
    return toAccountToken(tokens);
  }

  private async deleteRevokedConnection(connection: Connection): Promise<null> {
    await this.transactions.commit('system', async ({ connections, recordChange }) => {
      if (await connections.delete(connection)) recordChange(createConnectionChange('lapse', connection));
    });
    return null;
  }
}
