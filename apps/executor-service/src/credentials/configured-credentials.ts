import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { lowercaseHeaderNames, type HeaderMap } from '../http-client/forwarded-headers.ts';
import type { UpstreamCredential, CredentialSource } from './credential.ts';

/** Builds the header that sends `value` for the `auth_type` given as `type`. */
function createAuthHeader(type: ServerDefinition['auth_type'], value: string): HeaderMap {
  switch (type) {
    case 'api_key':
      return { 'x-api-key': value };
    case 'bearer_token':
    case 'oauth2':
      return { authorization: `Bearer ${value.replace(/^bearer /i, '')}` };
    case 'token':
      return { authorization: `token ${value}` };
    case 'basic':
      return { authorization: `Basic ${Buffer.from(value).toString('base64')}` };
    case 'authorization':
    case 'none':
      return { authorization: value };
  }
}

/** Uses the server's static credential: `auth_value`, or the user name and password in `url`. */
export function createConfiguredSource({
  url,
  auth_type,
  auth_value,
  static_headers,
}: ServerDefinition): CredentialSource {
  const { username = '', password = '' } = url === undefined ? {} : new URL(url);
  const credential: UpstreamCredential = {
    id: '',
    headers: {
      ...(username + password !== '' && createAuthHeader('basic', decodeURIComponent(`${username}:${password}`))),
      ...(auth_type !== 'none' && auth_value !== undefined && createAuthHeader(auth_type, auth_value.trim())),
      ...lowercaseHeaderNames(static_headers),
    },
  };
  return { getCredential: () => credential };
}
