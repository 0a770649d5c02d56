import { hash } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import type { HttpBinding, ServerDefinition } from '@toolgate/contracts/catalog';

/** Identifies a `spec_path` without revealing it, because it may contain a token. */
export function hashSpecPath(specPath: string): string {
  return hash('sha256', specPath).slice(0, 16);
}

/** Disables the default `x-api-key` header, because each operation specifies the API key's location. */
export function omitApiKey(server: ServerDefinition): ServerDefinition {
  return server.auth_type === 'api_key' ? { ...server, auth_type: 'none' } : server;
}

/**
 * Ignores an `origin` from a previous `spec_path`, so that the current credential is never sent to that document's
 * host.
 */
export function getBaseUrl({ name, url, spec_path }: ServerDefinition, { origin }: HttpBinding): URL {
  if (url !== undefined) return new URL(url);
  if (spec_path !== undefined && origin?.source === hashSpecPath(spec_path)) return new URL(origin.url);
  throw new ToolgateError('upstream_unavailable', `Server '${name}' has no url for this tool, so nothing ran.`);
}
