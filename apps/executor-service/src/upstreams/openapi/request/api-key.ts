import type { HttpBinding, ServerDefinition } from '@toolgate/contracts/catalog';
import type { HeaderMap } from '../../../http-client/forwarded-headers.ts';

type ApiKeySettings = Pick<ServerDefinition, 'auth_type' | 'auth_value'>;

function getApiKey({ auth_type, auth_value }: ApiKeySettings): string | undefined {
  return auth_type === 'api_key' ? auth_value?.trim() : undefined;
}

/** Without a `location` from the document, the key is sent in LiteLLM's format. */
export function getApiKeyHeaders(server: ApiKeySettings, location: HttpBinding['apiKey']): HeaderMap {
  const key = getApiKey(server);
  if (key === undefined || location?.in === 'query') return {};
  if (location?.in === 'cookie') return { cookie: `${location.name}=${key}` };
  const name = location?.name.toLowerCase() ?? 'authorization';
  return { [name]: name === 'authorization' ? `ApiKey ${key}` : key };
}

export function getApiKeyQuery(server: ApiKeySettings, location: HttpBinding['apiKey']): string {
  const key = getApiKey(server);
  return key !== undefined && location?.in === 'query'
    ? `${encodeURIComponent(location.name)}=${encodeURIComponent(key)}`
    : '';
}
