import type { IncomingHttpHeaders } from 'node:http';
import { ToolgateError } from '@toolgate/contracts';

const AUTH_SCHEME_PATTERN = /^(?:bearer|basic) +/i;

/** Headers that may carry the caller's gateway key. */
const KEY_HEADERS = ['x-litellm-api-key', 'authorization', 'api-key', 'x-api-key'] as const;

export function readApiKey(headers: IncomingHttpHeaders): string | undefined {
  for (const name of KEY_HEADERS) {
    const value = headers[name];
    if (typeof value !== 'string' || value === '') continue;
    if (name === 'authorization' && !AUTH_SCHEME_PATTERN.test(value)) {
      const message = 'Authentication Error, Malformed API Key passed in. Send `Authorization: Bearer <key>`.';
      throw new ToolgateError('unauthenticated', message);
    }
    return value.replace(AUTH_SCHEME_PATTERN, '');
  }
  return undefined;
}
