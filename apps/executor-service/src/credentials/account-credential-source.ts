import { hash } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamCredential, CredentialSource, CredentialRequester } from './credential.ts';
import { UpstreamFailure } from '../http-client/upstream-failure.ts';
import { lowercaseHeaderNames } from '../http-client/forwarded-headers.ts';
import type { AccountTokenCache } from './account-token.cache.ts';

const BEARER_PREFIX = 'Bearer ';

/** Authenticates to a server with the access token of the caller's connected account. */
export class AccountCredentialSource implements CredentialSource {
  private readonly accounts: AccountTokenCache;

  constructor(accounts: AccountTokenCache) {
    this.accounts = accounts;
  }

  async getCredential(requester: CredentialRequester, server: ServerDefinition): Promise<UpstreamCredential> {
    const token = await this.accounts.getToken(requester, server).catch((error: unknown) => {
      // A peer replica would interpret `unavailable` as this replica being down.
      throw ToolgateError.from(error).code === 'unavailable'
        ? new UpstreamFailure('unreachable', 'its access token could not be fetched')
        : error;
    });
    return {
      id: hash('sha256', `account of ${requester.connectionScopeId} ${requester.userId}`, 'base64url'),
      headers: { ...lowercaseHeaderNames(server.static_headers), authorization: BEARER_PREFIX + token },
    };
  }

  discard({ headers }: UpstreamCredential): boolean {
    this.accounts.markRejected(String(headers.authorization).slice(BEARER_PREFIX.length));
    return true;
  }
}
