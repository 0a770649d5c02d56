import type { JWTVerifyResult } from 'jose';

/** Access token claims of RFC 9068, Okta and Entra. None of these providers includes one in an ID token. */
const ACCESS_CLAIMS = ['scope', 'client_id', 'scp', 'cid', 'azpacr', 'appidacr'];
/** Google's access tokens are opaque, and any of its service accounts can get an ID token for any audience. */
const GOOGLE_ISSUER = 'https://accounts.google.com';

/** An ID token may have Toolgate's audience too. These claims identify one in OIDC, Keycloak and Cognito. */
function isMarkedAsIdToken({ payload: { at_hash, c_hash, typ, token_use, iss } }: JWTVerifyResult): boolean {
  return at_hash !== undefined || c_hash !== undefined || typ === 'ID' || token_use === 'id' || iss === GOOGLE_ISSUER;
}

function isMarkedAsAccessToken({ payload, protectedHeader }: JWTVerifyResult): boolean {
  // An ID token's `aud` includes its `azp`. Nothing else identifies an Auth0 access token that has no scope.
  const isForAnotherAudience = typeof payload.azp === 'string' && ![payload.aud].flat().includes(payload.azp);
  return (
    /^(application\/)?at\+jwt$/i.test(protectedHeader.typ ?? '') ||
    payload.typ === 'Bearer' ||
    ACCESS_CLAIMS.some((claim) => payload[claim] !== undefined) ||
    isForAnotherAudience
  );
}

/**
 * An ID token may have no identifying claim, and at Entra it has the same audience, so an access token must have one.
 */
export function isAccessToken(token: JWTVerifyResult): boolean {
  return isMarkedAsAccessToken(token) && !isMarkedAsIdToken(token);
}
