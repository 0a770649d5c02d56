import { hash } from 'node:crypto';
import {
  checkResourceAllowed,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  IssuerMismatchError,
  registerClient,
  type AuthorizationServerMetadata,
  type OAuthClientInformationFull,
} from '@modelcontextprotocol/client';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { OAuthClientConfig } from '../oauth/code-flow.service.ts';
import { ProviderHttpService } from '../oauth/provider-http.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';

interface AuthorizationServerInfo {
  metadata: AuthorizationServerMetadata;
  resource: string;
  scopes: string[];
}

function createMisconfigurationError({ name }: ServerDefinition, problem: string): ToolgateError {
  return new ToolgateError('upstream_unavailable', `Server '${name}' ${problem}`);
}

/** Omits the user info and query of the server's URL, which may contain credentials. */
function getResourceUrl({ url = '' }: ServerDefinition): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

function getConfiguredEndpoints(server: ServerDefinition): AuthorizationServerInfo | undefined {
  const { authorization_url, token_url } = server;
  if (authorization_url === undefined || token_url === undefined) return undefined;
  const metadata = {
    issuer: '',
    authorization_endpoint: authorization_url,
    token_endpoint: token_url,
    response_types_supported: ['code'],
    token_endpoint_auth_methods_supported: [server.token_endpoint_auth_method ?? 'client_secret_post'],
  };
  return { metadata, resource: getResourceUrl(server), scopes: [] };
}

/** Resolves a server's authorization server and Toolgate's OAuth client for it. */
@Injectable()
export class OAuthDiscoveryService {
  constructor(
    private readonly http: ProviderHttpService,
    private readonly transactions: TransactionManager,
  ) {}

  async resolveClient(
    server: ServerDefinition,
    redirectUrl: string,
  ): Promise<{ party: OAuthClientConfig; scope: string; registrationId?: string }> {
    const { metadata, resource, scopes } = getConfiguredEndpoints(server) ?? (await this.discover(server));
    const scope = (server.scopes.length > 0 ? server.scopes : scopes).join(' ');
    const { client_id, client_secret, token_endpoint_auth_method } = server;
    if (client_id) {
      const clientInformation = { client_id, client_secret, token_endpoint_auth_method };
      return { party: { metadata, resource, clientInformation }, scope };
    }
    if (!metadata.registration_endpoint) {
      throw createMisconfigurationError(
        server,
        'does not support dynamic client registration. An admin must set its client_id.',
      );
    }
    // Register one client per server, since a provider may skip the consent screen for a client that the user has
    // approved.
    const registrationId = hash('sha256', JSON.stringify([server.id, metadata.issuer, redirectUrl, scope]));
    const clientInformation = await this.getOrRegisterClient(registrationId, metadata, redirectUrl, scope);
    return { party: { metadata, resource, clientInformation }, scope, registrationId };
  }

  private async discover(server: ServerDefinition): Promise<AuthorizationServerInfo> {
    const url = getResourceUrl(server);
    const challenge = await this.fetchChallenge(url);
    const { authorizationServerMetadata: metadata, resourceMetadata } = await discoverOAuthServerInfo(url, {
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      fetchFn: this.http.fetch,
    }).catch((error: unknown) => {
      if (!(error instanceof IssuerMismatchError)) throw error;
      throw createMisconfigurationError(
        server,
        'has OAuth metadata that names another issuer. An admin must set its authorization_url and token_url.',
      );
    });
    if (!metadata) {
      throw createMisconfigurationError(
        server,
        'publishes no OAuth metadata. An admin must set its authorization_url and token_url.',
      );
    }
    const resource = resourceMetadata?.resource ?? url;
    if (!checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
      throw createMisconfigurationError(server, 'declares an OAuth resource that does not match its URL.');
    }
    const requested = challenge.scope?.split(' ') ?? resourceMetadata?.scopes_supported ?? [];
    // Requesting only offline_access would replace the provider's default scopes.
    const offline =
      requested.length > 0 && metadata.scopes_supported?.includes('offline_access') ? ['offline_access'] : [];
    return { metadata, resource, scopes: [...new Set([...requested, ...offline])] };
  }

  private async fetchChallenge(url: string): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
    const response = await this.http.fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    });
    await response.body?.cancel();
    return extractWWWAuthenticateParams(response);
  }

  private async getOrRegisterClient(
    id: string,
    metadata: AuthorizationServerMetadata,
    redirectUrl: string,
    scope: string,
  ): Promise<OAuthClientInformationFull> {
    const { connections } = this.transactions.repositories;
    const storedClient = await connections.findClient(id);
    // In RFC 7591, 0 means that the secret never expires.
    if (storedClient && (storedClient.client_secret_expires_at || Infinity) * 1_000 > Date.now()) return storedClient;
    const client = await registerClient(metadata.issuer, {
      metadata,
      scope: scope || undefined,
      clientMetadata: {
        client_name: 'Toolgate',
        redirect_uris: [redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: ['client_secret_basic', 'client_secret_post', 'none'].find((method) =>
          metadata.token_endpoint_auth_methods_supported?.includes(method),
        ),
      },
      fetchFn: this.http.fetch,
    });
    await connections.putClient(id, client);
    return client;
  }
}
