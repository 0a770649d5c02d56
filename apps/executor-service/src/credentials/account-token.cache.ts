import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, TaggedCache, type TaggedValue } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import {
  getAccountsTag,
  ConnectionOperations,
  SIGNED_IN_CONNECTION_SCOPE,
  type Principal,
} from '@toolgate/contracts/keys';
import { LRUCache } from 'lru-cache';

const TOKEN_CACHE_SIZE = 100_000;
const MAX_REJECTED_TOKENS = 10_000;

/** Caches the access tokens of users' connected accounts. key-service stores and refreshes them. */
@Injectable()
export class AccountTokenCache {
  private readonly tokens: TaggedCache<string | null>;
  private readonly rejectedTokens = new LRUCache<string, true>({ max: MAX_REJECTED_TOKENS });

  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
    feeds: ChangeFeedRegistry,
  ) {
    this.tokens = new TaggedCache(feeds.get('keys'), TOKEN_CACHE_SIZE);
  }

  /** Throws `account_not_connected`, with the URL at which the user connects the account. */
  async getToken(
    { userId, connectionScopeId }: Pick<Principal, 'userId' | 'connectionScopeId'>,
    server: ServerDefinition,
  ): Promise<string> {
    if (userId === null || connectionScopeId === undefined) {
      const message = `Server '${server.name}' requires a user's connected account, and this key belongs to no user. Sign in, or use a key with a user_id.`;
      throw new ToolgateError('account_not_connected', message);
    }
    const key = JSON.stringify([userId, connectionScopeId, server.id, server.url]);
    const cachedToken = this.tokens.peek(key);
    const rejectedToken = cachedToken && this.rejectedTokens.delete(cachedToken) ? cachedToken : undefined;
    if (rejectedToken) this.tokens.delete(key);
    const token = await this.tokens.get(key, () => this.loadToken(userId, connectionScopeId, server, rejectedToken));
    if (token === null) throw this.createNotConnectedError(userId, connectionScopeId, server);
    return token;
  }

  /** Marks `token` as rejected by the upstream, so that the next `getToken` refreshes it. */
  markRejected(token: string): void {
    this.rejectedTokens.set(token, true);
  }

  private async loadToken(
    userId: string,
    connectionScopeId: string,
    server: ServerDefinition,
    rejectedToken: string | undefined,
  ): Promise<TaggedValue<string | null>> {
    const { id, name, url, client_id, client_secret } = server;
    const request = {
      userId,
      connectionScopeId,
      server: { id, name, url, client_id, client_secret },
      rejectedToken,
    };
    const response = await this.bus.request(ConnectionOperations.token, request);
    const ttlMs = response?.renewAt ? response.renewAt - Date.now() : undefined;
    return { value: response?.accessToken ?? null, tags: [getAccountsTag(userId)], ttlMs };
  }

  /** The URL contains no secret, because the page that it opens authenticates the user. */
  private createNotConnectedError(
    userId: string,
    connectionScopeId: string,
    { id, name }: ServerDefinition,
  ): ToolgateError {
    const { public_url } = this.settings.current.toolgate;
    const reason = `Server '${name}' needs the user's own account, so nothing ran.`;
    if (!public_url)
      return new ToolgateError('account_not_connected', `${reason} An admin must set toolgate.public_url.`);
    const url = `${public_url}/ui/connections?${new URLSearchParams({ server: id, user: userId }).toString()}`;
    const signInStep =
      connectionScopeId === SIGNED_IN_CONNECTION_SCOPE ? '' : ', sign in there with the key that an admin gave them,';
    const message = `${reason} Ask the user to open this link${signInStep} and connect it, then search or call again: ${url}`;
    return new ToolgateError('account_not_connected', message, { data: { url } });
  }
}
