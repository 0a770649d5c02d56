import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Deployment, Settings } from '@toolgate/config';
import type { Principal, AuthResult } from '@toolgate/contracts/keys';
import { Logger } from '@toolgate/telemetry';
import { getEarliestExpiry } from '../access-settings/expiry.ts';
import { findRootKey } from '../storage/key.repository.ts';
import { createDefaultKey, type Key } from '../storage/key.ts';
import { hashSecret, MASTER_TOKEN, SECRET_PREFIX } from '../storage/key-secret.ts';
import { loadSharedLimits } from '../rate-limits/shared-limits.ts';
import { AccessTokenService } from '../sso/access-token.service.ts';
import { TransactionManager, type Repositories } from '../storage/transaction.manager.ts';
import { tags } from '../storage/tags.ts';
import { DEFAULT_ROLE } from '../storage/user.ts';
import { createChildPrincipal, createPrincipal, type KeyContext } from '../authorization/principal.ts';
import { createAuthFailure, USER_BLOCKED_MESSAGE } from '../authorization/auth-failure.ts';

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

@Injectable()
export class AuthenticationService implements OnModuleInit {
  /** The master key is not stored. It is represented as a proxy admin's key with no user, team or grant. */
  private readonly masterKey: Key;
  /** The `rootId` of the master key's child keys, so replacing the master key revokes them. Never sent to clients. */
  readonly masterHash: string;

  constructor(
    deployment: Deployment,
    private readonly transactions: TransactionManager,
    private readonly accessTokens: AccessTokenService,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    const name = 'master key';
    this.masterKey = { ...createDefaultKey({ token: MASTER_TOKEN, name }, null), id: MASTER_TOKEN, alias: name };
    this.masterHash = hashSecret(deployment.masterKey);
  }

  private get inheritsServers(): boolean {
    return !this.settings.current.general_settings.require_key_mcp_access_defined;
  }

  /** The config values that an authentication result depends on. */
  private get authenticationSettings(): unknown[] {
    const { toolgate, litellm_settings: litellm } = this.settings.current;
    const { default_key_generate_params: defaults, upperbound_key_generate_params: bounds } = litellm;
    return [this.inheritsServers, toolgate.sso && [toolgate.sso, toolgate.public_url, defaults, bounds]];
  }

  onModuleInit(): void {
    let publishedSettings = this.authenticationSettings;
    this.settings.onChange(() => {
      if (isDeepStrictEqual(publishedSettings, this.authenticationSettings)) return;
      publishedSettings = this.authenticationSettings;
      this.transactions
        .commit('system', async ({ recordChange }) => recordChange({ tags: [tags.settings] }))
        .catch((err: unknown) => this.logger.error({ err }, 'Could not publish a change to the access settings'));
    });
  }

  async verify(secret: string): Promise<AuthResult> {
    const token = hashSecret(secret);
    if (token === this.masterHash) return this.authenticateHash(MASTER_TOKEN);
    if (secret.startsWith(SECRET_PREFIX)) return this.authenticateHash(token);
    const { sso } = this.settings.current.toolgate;
    if (sso && JWT.test(secret)) return this.accessTokens.verify(secret, sso);
    return createAuthFailure('unauthenticated', `LiteLLM Virtual Key expected. A key starts with '${SECRET_PREFIX}'.`, [
      tags.settings,
    ]);
  }

  /** For callers that inspect a key without its secret. The principal cannot use the user's connected accounts. */
  async getPrincipalForInspection(token: string): Promise<AuthResult> {
    const result = await this.authenticateHash(token);
    return result.valid ? { ...result, principal: { ...result.principal, connectionScopeId: undefined } } : result;
  }

  private async authenticateHash(token: string): Promise<AuthResult> {
    const { repositories } = this.transactions;
    const keyChain = await this.listKeyChain(repositories, token);
    const [key, root] = [keyChain[0], findRootKey(keyChain)];
    if (!key || !root) {
      return createAuthFailure('unknown_key', 'Invalid proxy server token passed. The key does not exist.', [
        tags.token(token),
      ]);
    }
    const keyContext = await this.loadKeyContext(repositories, root);
    const invalidationTags = [tags.settings, tags.token(token), ...keyChain.map(({ id }) => tags.key(id))];
    if (root.teamId !== null) invalidationTags.push(tags.team(root.teamId));
    if (root.userId !== null) invalidationTags.push(tags.user(root.userId));

    const keyIdentity = { id: token, userId: root.userId, teamId: root.teamId };
    if (keyChain.some(({ blocked }) => blocked)) {
      return createAuthFailure(
        'unauthenticated',
        'Key is blocked. An admin can unblock it with /key/unblock.',
        invalidationTags,
        keyIdentity,
      );
    }
    if (keyContext.isUserBlocked)
      return createAuthFailure('unauthenticated', USER_BLOCKED_MESSAGE, invalidationTags, keyIdentity);
    // The team is null only if it was deleted, together with the key, between the two queries.
    if (root.teamId !== null && keyContext.team?.blocked !== false) {
      return createAuthFailure(
        'unauthenticated',
        `Team=${root.teamId} is blocked. An admin can unblock it with /team/unblock.`,
        invalidationTags,
        keyIdentity,
      );
    }

    const rootPrincipal = this.createPrincipal(keyContext);
    const principal = key.delegation ? createChildPrincipal(rootPrincipal, key, key.delegation) : rootPrincipal;
    const shared = await loadSharedLimits(repositories, this.settings.current, root);
    const limits = [...principal.limits, ...shared.limits];
    const isPreviousSecret = key.token !== token;
    const expiresAt = getEarliestExpiry(
      ...keyChain.map(({ expires }) => expires),
      isPreviousSecret ? key.previousExpires : null,
    );
    // A previous secret in its grace period loses the role, so that it cannot regenerate the key again.
    const role = isPreviousSecret && principal.role === 'internal_user' ? null : principal.role;
    return {
      valid: true,
      principal: { ...principal, id: token, limits, role, expiresAt: expiresAt?.getTime() ?? null },
      tags: [...invalidationTags, ...shared.tags],
    };
  }

  /** Returns the key with the hash `token`, followed by its ancestors. Empty if any of them is missing. */
  async listKeyChain({ keys }: Repositories, token: string): Promise<Key[]> {
    if (token === MASTER_TOKEN) return [this.masterKey];
    const key = await keys.findBySecret(token);
    const keyChain = key ? await keys.listKeyChain(key) : [];
    if (key?.rootId === this.masterHash) keyChain.push(this.masterKey);
    const isComplete = keyChain.every(
      ({ parentId }, index) =>
        parentId === null || (index < keyChain.length - 1 && parentId === keyChain[index + 1]?.id),
    );
    return isComplete && keyChain.at(-1)?.rootId === null ? keyChain : [];
  }

  async loadKeyContext({ teams, users }: Repositories, key: Key): Promise<KeyContext> {
    if (key === this.masterKey) return { key, team: null, role: 'proxy_admin' };
    const team = await teams.find(key.teamId);
    if (key.userId === null) return { key, team, role: null };
    const user = await users.find(key.userId);
    return { key, team, role: key.actsAsUser ? (user?.role ?? DEFAULT_ROLE) : null, isUserBlocked: user?.blocked };
  }

  /** The `rootId` stored on the child keys of `key`. */
  getRootId(key: Key): string {
    return key === this.masterKey ? this.masterHash : key.id;
  }

  createPrincipal(keyContext: KeyContext): Principal {
    return createPrincipal(keyContext, this.inheritsServers);
  }
}
