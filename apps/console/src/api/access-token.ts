import type { SignIn } from '@toolgate/contracts/keys';
import { ApiError } from './api-error.ts';
import { RENEWAL_STORAGE_KEY, replaceSecret, signOut } from './stored-key.ts';

/** The fraction of an access token's lifetime after which it is renewed. */
const RENEWAL_LIFETIME_RATIO = 0.8;

interface Renewal {
  renewal: string;
  at: number;
}

let pendingRenewal: Promise<void> | undefined;

/** The `/sso` routes are unauthenticated, so this bypasses the client that adds the Authorization header. */
export async function requestSso<ResponseBody>(path: string, body?: object): Promise<ResponseBody> {
  const response = await fetch(`/sso${path}`, body && { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw await ApiError.from(response);
  return (await response.json()) as ResponseBody;
}

export function storeToken({ access_token, expires_in, renewal }: SignIn): void {
  replaceSecret(access_token);
  if (!renewal || !expires_in) return sessionStorage.removeItem(RENEWAL_STORAGE_KEY);
  const stored: Renewal = { renewal, at: Date.now() + expires_in * 1_000 * RENEWAL_LIFETIME_RATIO };
  sessionStorage.setItem(RENEWAL_STORAGE_KEY, JSON.stringify(stored));
}

/** Only a 401 signs the user out. After any other failure, the current token is used until it expires. */
async function renewToken({ renewal }: Renewal): Promise<void> {
  try {
    const next = await requestSso<SignIn>('/renew', { renewal });
    if (sessionStorage.getItem(RENEWAL_STORAGE_KEY) !== null) storeToken(next);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) signOut(error.message);
  }
}

/** Concurrent requests share one renewal, because a refresh token may be single-use. */
export async function renewTokenIfDue(): Promise<void> {
  const stored = JSON.parse(sessionStorage.getItem(RENEWAL_STORAGE_KEY) ?? 'null') as Renewal | null;
  if (stored && stored.at <= Date.now())
    await (pendingRenewal ??= renewToken(stored).finally(() => (pendingRenewal = undefined)));
}
