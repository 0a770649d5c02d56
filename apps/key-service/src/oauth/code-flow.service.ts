import { randomUUID } from 'node:crypto';
import {
  exchangeAuthorization,
  IssuerMismatchError,
  refreshAuthorization,
  selectClientAuthMethod,
  startAuthorization,
  type AuthorizationServerMetadata,
  type OAuthClientInformationMixed,
  type OAuthTokens,
} from '@modelcontextprotocol/client';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { FlowCallback, FlowStart } from '@toolgate/contracts/keys';
import { EncryptionService } from '@toolgate/encryption';
import { getOAuthErrorCode, ProviderHttpService } from './provider-http.service.ts';

const FLOW_TIMEOUT_MS = 15 * 60_000;

/** An authorization server, Toolgate's client credentials for it, and the resource that its tokens are for. */
export interface OAuthClientConfig {
  metadata: AuthorizationServerMetadata;
  clientInformation: OAuthClientInformationMixed;
  resource?: string;
}

interface FlowOptions<Context> {
  party: OAuthClientConfig;
  redirectUrl: string;
  scope: string;
  /** Added to the authorization URL. They never replace a parameter of the flow. */
  authorizationParams?: Record<string, string>;
  context: Context;
}

export interface Flow<Context> extends FlowOptions<Context> {
  state: string;
  codeVerifier: string;
  expiresAt: number;
}

function createFlowError(reason: string): ToolgateError {
  return new ToolgateError('forbidden', `${reason} Start again.`);
}

/**
 * The authorization code flow with PKCE. The flow state is stored encrypted in the initiating browser tab, so any
 * replica can complete the flow, and nobody else can complete it from the authorization URL.
 */
@Injectable()
export class CodeFlowService {
  constructor(
    private readonly http: ProviderHttpService,
    private readonly encryption: EncryptionService,
  ) {}

  async begin<Context>(purpose: string, options: FlowOptions<Context>): Promise<FlowStart> {
    const { party, redirectUrl, scope } = options;
    const state = randomUUID();
    const { authorizationUrl, codeVerifier } = await startAuthorization(party.metadata.authorization_endpoint, {
      ...party,
      redirectUrl,
      scope,
      state,
      // A forced prompt blocks non-admins in an Entra tenant that has user consent disabled.
      skipOfflineAccessConsentPrompt: true,
    });
    // Google ignores the `offline_access` scope, and issues a refresh token only with this parameter.
    const providerParams = authorizationUrl.hostname === 'accounts.google.com' ? { access_type: 'offline' } : {};
    for (const [name, value] of Object.entries({ ...providerParams, ...options.authorizationParams })) {
      if (!authorizationUrl.searchParams.has(name)) authorizationUrl.searchParams.set(name, value);
    }
    const flow: Flow<Context> = { ...options, state, codeVerifier, expiresAt: Date.now() + FLOW_TIMEOUT_MS };
    return { authorization_url: authorizationUrl.href, flow: this.encryption.encrypt(purpose, JSON.stringify(flow)) };
  }

  resume<Context>(purpose: string, callback: FlowCallback): Flow<Context> {
    const text = this.encryption.decrypt(purpose, callback.flow);
    const flow = text === undefined ? undefined : (JSON.parse(text) as Flow<Context>);
    if (flow?.state !== new URLSearchParams(callback.query).get('state')) {
      throw createFlowError('This callback belongs to a flow that someone else began.');
    }
    if (flow.expiresAt < Date.now()) throw createFlowError('The authorization flow has expired.');
    return flow;
  }

  async exchange({ party, redirectUrl, codeVerifier }: Flow<unknown>, callback: FlowCallback): Promise<OAuthTokens> {
    const query = new URLSearchParams(callback.query);
    const authorizationCode = query.get('code');
    if (!authorizationCode)
      throw createFlowError(`The provider returned ${query.get('error')?.slice(0, 60) ?? 'no code'}.`);
    try {
      return await exchangeAuthorization(party.metadata.token_endpoint, {
        ...party,
        authorizationCode,
        codeVerifier,
        redirectUri: redirectUrl,
        // Manually configured endpoints have no issuer to compare with `iss`.
        iss: (party.metadata.issuer && query.get('iss')) || undefined,
        fetchFn: this.http.fetch,
      });
    } catch (error) {
      if (error instanceof IssuerMismatchError) throw createFlowError('The iss parameter names another provider.');
      throw getOAuthErrorCode(error) === 'invalid_grant' ? createFlowError('The code has expired or was used.') : error;
    }
  }

  /** Returns undefined if the provider rejects the refresh token. */
  async refresh(party: OAuthClientConfig, refreshToken: string): Promise<OAuthTokens | undefined> {
    try {
      const options = { ...party, refreshToken, fetchFn: this.http.fetch };
      return await refreshAuthorization(party.metadata.token_endpoint, options);
    } catch (error) {
      // GitHub sends bad_refresh_token instead of invalid_grant.
      if (['invalid_grant', 'bad_refresh_token'].includes(getOAuthErrorCode(error) ?? '')) return undefined;
      throw error;
    }
  }

  /** RFC 7009. False when the provider offers no revocation, or did not confirm it. */
  async revoke({ metadata, clientInformation }: OAuthClientConfig, token: string): Promise<boolean> {
    const { revocation_endpoint: url } = metadata as { revocation_endpoint?: string };
    if (!url) return false;
    const { client_id, client_secret = '' } = clientInformation;
    const method = selectClientAuthMethod(clientInformation, metadata.token_endpoint_auth_methods_supported ?? []);
    const basic = `Basic ${Buffer.from(`${client_id}:${client_secret}`).toString('base64')}`;
    const response = await this.http.fetch(url, {
      method: 'POST',
      headers: method === 'client_secret_basic' ? { authorization: basic } : {},
      body: new URLSearchParams({ token, client_id, ...(method === 'client_secret_post' && { client_secret }) }),
    });
    await response.body?.cancel();
    return response.ok;
  }
}
