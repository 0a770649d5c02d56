import { Injectable } from '@nestjs/common';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { usesConnectedAccounts } from '@toolgate/contracts/keys';
import { AccountCredentialSource } from './account-credential-source.ts';
import { AccountTokenCache } from './account-token.cache.ts';
import { HttpClientService } from '../http-client/http-client.service.ts';
import { createEnvironmentSource, CallerHeaderSource } from './caller-credentials.ts';
import { ClientCredentialsSource } from './client-credentials.ts';
import { createConfiguredSource } from './configured-credentials.ts';
import type { CredentialSource } from './credential.ts';

@Injectable()
export class CredentialSourceFactory {
  constructor(
    private readonly http: HttpClientService,
    private readonly accounts: AccountTokenCache,
  ) {}

  createSource(server: ServerDefinition): CredentialSource {
    if (server.transport === 'stdio') return createEnvironmentSource(server);
    return new CallerHeaderSource(server, this.createBaseSource(server));
  }

  private createBaseSource(server: ServerDefinition): CredentialSource {
    if (usesConnectedAccounts(server)) return new AccountCredentialSource(this.accounts);
    if (server.auth_type === 'oauth2' && server.client_secret !== undefined)
      return new ClientCredentialsSource(server, this.http);
    return createConfiguredSource(server);
  }
}
