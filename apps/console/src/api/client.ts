import createFetchClient from 'openapi-fetch';
import createQueryHooks from 'openapi-react-query';
import type { Paths } from '../generated/paths.ts';
import { signOut, getStoredKey } from './stored-key.ts';
import { renewTokenIfDue } from './access-token.ts';
import { ApiError } from './api-error.ts';

const INVALID_KEY_CODES = new Set<string | null>(['unauthenticated', 'unknown_key', 'expired_key']);

/** Every failure is thrown as an `ApiError`. */
export const http = createFetchClient<Paths>({ baseUrl: location.origin });

http.use({
  async onRequest({ request }) {
    await renewTokenIfDue();
    if (!request.headers.has('authorization')) request.headers.set('authorization', `Bearer ${getStoredKey()}`);
  },
  async onResponse({ request, response }) {
    if (response.ok) return;
    const error = await ApiError.from(response);
    const isSessionKey = request.headers.get('authorization') === `Bearer ${getStoredKey()}`;
    if (isSessionKey && INVALID_KEY_CODES.has(error.code)) signOut(error.message);
    throw error;
  },
  onError: ({ request }) =>
    request.signal.aborted ? undefined : new ApiError('The gateway cannot be reached. Check that it is running.'),
});

export const api = createQueryHooks(http);
