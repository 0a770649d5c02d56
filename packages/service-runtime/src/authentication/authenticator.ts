import { hash } from 'node:crypto';
import { type Bus, TaggedCache, type ChangeFeedRegistry, type TaggedValue } from '@toolgate/messaging';
import type { Settings } from '@toolgate/config';
import { ToolgateError, type AccessLevel, type Credentials } from '@toolgate/contracts';
import { AuthOperations, type Principal, type AuthResult } from '@toolgate/contracts/keys';
import { canReadAll, checkKeyConstraints, filterTeamsByAddress, isProxyAdmin } from '@toolgate/policy';
import { AuthFailureLogger } from './auth-failure-logger.ts';

const KEY_CACHE_SIZE = 100_000;
const MAX_KEY_LENGTH = 16_384;
const INVALID_KEY_TTL_MS = 5_000;

/** Verifies keys through key-service and caches each result until a change invalidates one of its tags. */
export class Authenticator {
  private readonly bus: Bus;
  private readonly settings: Settings;
  private readonly results: TaggedCache<AuthResult>;
  private readonly failureLogger: AuthFailureLogger;

  constructor(bus: Bus, feeds: ChangeFeedRegistry, settings: Settings) {
    this.bus = bus;
    this.settings = settings;
    this.failureLogger = new AuthFailureLogger(bus);
    this.results = new TaggedCache(feeds.get('keys'), KEY_CACHE_SIZE);
  }

  /** Throws unless the key is valid now, from this address, and has the role that `access` requires. */
  async authenticate(credentials: Credentials, access: AccessLevel = 'key'): Promise<Principal> {
    const { key, client } = credentials;
    if (!key) throw new ToolgateError('unauthenticated', 'Authentication Error, No api key passed in.');
    if (key.length > MAX_KEY_LENGTH)
      throw new ToolgateError('unauthenticated', 'Authentication Error, Malformed API Key passed in.');
    const keyHash = hash('sha256', key);
    const result = this.results.peek(keyHash) ?? (await this.results.get(keyHash, () => this.verify(key)));
    if (!result.valid) {
      if (result.owner) this.failureLogger.record(result.owner, credentials, result.error.code);
      throw ToolgateError.fromBody(result.error);
    }

    const principal = filterTeamsByAddress(result.principal, client.address);
    const constraintResult = checkKeyConstraints(
      { principal, client },
      this.settings.current.general_settings.allowed_ips,
    );
    if (!constraintResult.allowed) {
      this.failureLogger.record(principal, credentials, constraintResult.code);
      throw new ToolgateError(constraintResult.code, constraintResult.message);
    }
    if (access === 'key' || isProxyAdmin({ principal })) return principal;
    if (access === 'viewer' && canReadAll({ principal })) return principal;
    this.failureLogger.record(principal, credentials, 'admin_only');
    throw new ToolgateError(
      'admin_only',
      `Only proxy admin can be used for this route. Your role is ${principal.role ?? 'none'}.`,
    );
  }

  private async verify(key: string): Promise<TaggedValue<AuthResult>> {
    const result = await this.bus.request(AuthOperations.verify, { key });
    const owner = result.valid ? result.principal.rootId : 'invalid-keys';
    return { value: result, owner, tags: result.tags, ttlMs: result.valid ? result.ttlMs : INVALID_KEY_TTL_MS };
  }
}
