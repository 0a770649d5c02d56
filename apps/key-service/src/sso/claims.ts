import type { SsoSettings } from '@toolgate/config';
import { NameSchema, type UserRole } from '@toolgate/contracts/keys';
import { isJsonObject } from '@toolgate/json';
import type { JWTPayload } from 'jose';

/** The user identity in the claims of a verified token. */
export interface Identity {
  userId: string;
  email: string | null;
  name: string | null;
  /** Empty when the claim is absent, since Keycloak and others omit an empty list. */
  teamIds: string[];
  role: UserRole | undefined;
  issuedAt: Date;
  expiresAt: Date;
}

/** Tries `path` as a literal claim name first, since Auth0's namespaced claims are URLs that contain dots. */
function getClaim(payload: JWTPayload, path: string): unknown {
  if (Object.hasOwn(payload, path)) return payload[path];
  return path.split('.').reduce((node: unknown, step) => (isJsonObject(node) ? node[step] : undefined), payload);
}

function parseName(value: unknown): string | null {
  return NameSchema.safeParse(Number.isSafeInteger(value) ? String(value) : value).data ?? null;
}

function parseNames(value: unknown): string[] {
  return [...new Set([value].flat().flatMap((each) => parseName(each) ?? []))];
}

/** Entra replaces a `groups` claim that is too long with a reference in `_claim_names`, or with `hasgroups`. */
export function hasGroupOverage(payload: JWTPayload, teamsClaim: string): boolean {
  if (getClaim(payload, teamsClaim) !== undefined) return false;
  const { _claim_names: distributedClaims, hasgroups } = payload;
  if (isJsonObject(distributedClaims) && Object.hasOwn(distributedClaims, teamsClaim)) return true;
  return teamsClaim === 'groups' && String(hasgroups) === 'true';
}

/** Undefined when the token names no user. */
export function parseIdentity(payload: JWTPayload, { claims, roles }: SsoSettings): Identity | undefined {
  // Ignore an unverified email, since a user can enter another person's address in their profile.
  const trustedClaims = String(payload.email_verified) === 'false' ? { ...payload, email: undefined } : payload;
  const userId = parseName(getClaim(trustedClaims, claims.user_id));
  if (userId === null) return undefined;
  const claimedRoles = parseNames(getClaim(payload, claims.roles));
  return {
    userId,
    email: parseName(getClaim(trustedClaims, claims.email)),
    name: parseName(getClaim(payload, claims.name)),
    teamIds: parseNames(getClaim(payload, claims.teams)),
    role: (['proxy_admin', 'proxy_admin_viewer'] as const).find((role) =>
      roles[role].some((each) => claimedRoles.includes(each)),
    ),
    issuedAt: new Date(Number(payload.iat) * 1_000),
    expiresAt: new Date(Number(payload.exp) * 1_000),
  };
}
