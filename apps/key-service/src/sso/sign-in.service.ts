import type { OAuthTokens } from '@modelcontextprotocol/client';
import { Injectable } from '@nestjs/common';
import { getAudiences, Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { FlowCallback, FlowStart, SignIn } from '@toolgate/contracts/keys';
import { EncryptionService } from '@toolgate/encryption';
import { CodeFlowService, type OAuthClientConfig } from '../oauth/code-flow.service.ts';
import { toProviderError } from '../oauth/provider-http.service.ts';
import { IDENTITY_PROVIDER, IssuerService } from './issuer.service.ts';

const FLOW_PURPOSE = 'sign-in';

function throwProviderError(error: unknown): never {
  throw toProviderError(IDENTITY_PROVIDER, error);
}

/** The purpose includes the issuer, so a refresh token is never sent to an issuer that was configured later. */
function getRenewalPurpose({ metadata }: OAuthClientConfig): string {
  return `sign-in renewal at ${metadata.issuer}`;
}

/** Obtains an access token for the console, which then sends it like any other client. */
@Injectable()
export class SignInService {
  constructor(
    private readonly issuer: IssuerService,
    private readonly oauthFlow: CodeFlowService,
    private readonly encryption: EncryptionService,
    private readonly settings: Settings,
  ) {}

  async start(): Promise<FlowStart> {
    const { public_url, sso } = this.settings.current.toolgate;
    const flowOptions = { redirectUrl: `${public_url}/ui/sign-in`, scope: sso?.scopes.join(' ') ?? '', context: null };
    return this.oauthFlow
      .begin(FLOW_PURPOSE, { ...flowOptions, party: await this.getClientConfig() })
      .catch(throwProviderError);
  }

  async finish(callback: FlowCallback): Promise<SignIn> {
    const flow = this.oauthFlow.resume(FLOW_PURPOSE, callback);
    return this.toSignInResponse(flow.party, await this.oauthFlow.exchange(flow, callback).catch(throwProviderError));
  }

  async renew(renewal: string): Promise<SignIn> {
    const party = await this.getClientConfig();
    const refreshToken = this.encryption.decrypt(getRenewalPurpose(party), renewal);
    const tokens = refreshToken && (await this.oauthFlow.refresh(party, refreshToken).catch(throwProviderError));
    if (tokens) return this.toSignInResponse(party, tokens);
    throw new ToolgateError('unauthenticated', 'Your session at the identity provider has ended. Sign in again.');
  }

  private toSignInResponse(party: OAuthClientConfig, { access_token, expires_in, refresh_token }: OAuthTokens): SignIn {
    const renewal = refresh_token && this.encryption.encrypt(getRenewalPurpose(party), refresh_token);
    return { access_token, expires_in, renewal };
  }

  private async getClientConfig(): Promise<OAuthClientConfig> {
    const { toolgate } = this.settings.current;
    const { sso } = toolgate;
    if (!sso?.client_id) throw new ToolgateError('not_found', 'Set toolgate.sso.client_id to sign in to the console.');
    return {
      metadata: await this.issuer.getMetadata(sso),
      clientInformation: { client_id: sso.client_id, client_secret: sso.client_secret },
      resource: getAudiences(toolgate).find((audience) => audience === `${toolgate.public_url}/mcp`),
    };
  }
}
