import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { getAudiences, Settings, type SsoSettings } from '@toolgate/config';
import { SIGNED_IN_CONNECTION_SCOPE, type Principal, type AuthResult } from '@toolgate/contracts/keys';
import { errors, jwtVerify } from 'jose';
import { applyModelDefaults, getSignedInAccess } from '../access-settings/key-defaults.ts';
import { createMultiTeamPrincipal } from '../authorization/principal.ts';
import { createAuthFailure, USER_BLOCKED_MESSAGE } from '../authorization/auth-failure.ts';
import { createDefaultKey, type Key } from '../storage/key.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import { tags } from '../storage/tags.ts';
import type { Team } from '../storage/team.ts';
import type { User } from '../storage/user.ts';
import { hasGroupOverage, parseIdentity, type Identity } from './claims.ts';
import { provisionUser, isProvisioned } from './provisioning.ts';
import { IssuerService } from './issuer.service.ts';
import { isAccessToken } from './token-kind.ts';

/**
 * Tolerates an issuer whose clock is ahead. It does not extend a token's lifetime: each request checks `exp` exactly.
 */
const CLOCK_TOLERANCE_SECONDS = 60;
const NOT_AN_ACCESS_TOKEN =
  'This looks like an ID token. Send the access token, which a "scope" claim or the type "at+jwt" shows to be one.';

/** The same for all tokens of a user, so that sessions, rate limits and logs continue after a renewal. */
function getPrincipalId(userId: string): string {
  return hash('sha256', `signed in as ${userId}`);
}

/** Verifies an access token from the configured issuer and builds its principal. */
@Injectable()
export class AccessTokenService {
  constructor(
    private readonly issuer: IssuerService,
    private readonly transactions: TransactionManager,
    private readonly settings: Settings,
  ) {}

  async verify(token: string, sso: SsoSettings): Promise<AuthResult> {
    try {
      const verified = await jwtVerify(token, this.issuer.createKeyResolver(sso), {
        issuer: sso.issuer,
        audience: getAudiences(this.settings.current.toolgate),
        requiredClaims: ['exp', 'iat'],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      if (!isAccessToken(verified)) return createAuthFailure('unauthenticated', NOT_AN_ACCESS_TOKEN, []);
      if (hasGroupOverage(verified.payload, sso.claims.teams)) {
        const message = `The issuer omitted the "${sso.claims.teams}" claim because the user has too many groups (group overage). Have it send only the groups assigned to this application, or set toolgate.sso.claims.teams to another claim.`;
        return createAuthFailure('unauthenticated', message, [tags.settings]);
      }
      const identity = parseIdentity(verified.payload, sso);
      if (identity) return await this.authenticateIdentity(identity, sso);
      return createAuthFailure('unauthenticated', `The token has no usable "${sso.claims.user_id}" claim.`, [
        tags.settings,
      ]);
    } catch (error) {
      if (!(error instanceof errors.JOSEError)) throw error;
      if (error instanceof errors.JWTExpired) return createAuthFailure('expired_key', 'The token has expired.', []);
      return createAuthFailure('unauthenticated', `The token is invalid: ${error.message}.`, [tags.settings]);
    }
  }

  private async authenticateIdentity(identity: Identity, sso: SsoSettings): Promise<AuthResult> {
    const { userId, teamIds } = identity;
    const invalidationTags = [tags.settings, tags.user(userId)];
    const keyIdentity = { id: getPrincipalId(userId), userId, teamId: null };
    const user = await this.findOrProvisionUser(identity, sso);
    if (!user)
      return createAuthFailure(
        'unauthenticated',
        `There is no user ${userId}. Ask an admin to create it.`,
        invalidationTags,
      );
    if (user.blocked) return createAuthFailure('unauthenticated', USER_BLOCKED_MESSAGE, invalidationTags, keyIdentity);

    const memberships = await this.transactions.repositories.teams.listMemberships(userId);
    invalidationTags.push(...[...new Set([...teamIds, ...memberships.map(({ team }) => team.id)])].map(tags.team));
    const teams = memberships.filter(({ team, claimed }) => !claimed || teamIds.includes(team.id));
    const activeTeams = teams.map(({ team }) => team).filter(({ blocked }) => !blocked);
    // Continuing with no team would leave the default grants uncapped.
    if (teams.length > 0 && activeTeams.length === 0) {
      return createAuthFailure('unauthenticated', 'Every team of this user is blocked.', invalidationTags, keyIdentity);
    }
    const principal = this.createPrincipal(identity, user, activeTeams);
    // No change event reports a withdrawn signing key, so the result is cached for at most `key_refresh`.
    const ttlMs = Math.min(sso.key_refresh * 1_000, identity.expiresAt.getTime() - Date.now());
    return ttlMs > 0
      ? { valid: true, principal, tags: invalidationTags, ttlMs }
      : createAuthFailure('expired_key', 'The token has expired.', [], keyIdentity);
  }

  private async findOrProvisionUser(identity: Identity, { create_users }: SsoSettings): Promise<User | null> {
    const { repositories } = this.transactions;
    const user = await repositories.users.find(identity.userId);
    if ((!user && !create_users) || (await isProvisioned(repositories, identity, user))) return user;
    await this.transactions.commit('system', (unitOfWork) => provisionUser(unitOfWork, identity));
    return repositories.users.find(identity.userId);
  }

  private createPrincipal({ role, expiresAt }: Identity, user: User, teams: Team[]): Principal {
    const { litellm_settings: litellm, general_settings: general } = this.settings.current;
    const id = getPrincipalId(user.id);
    const key: Key = {
      ...createDefaultKey({ token: id, name: '' }, null),
      id,
      alias: user.email ?? user.alias,
      userId: user.id,
      connectionScopeId: SIGNED_IN_CONNECTION_SCOPE,
      expires: expiresAt,
      access: getSignedInAccess(this.settings.current),
      modelSettings: applyModelDefaults({}, litellm),
    };
    const inheritsServers = !general.require_key_mcp_access_defined;
    return { ...createMultiTeamPrincipal(key, teams, role ?? user.role, inheritsServers), signedIn: true };
  }
}
