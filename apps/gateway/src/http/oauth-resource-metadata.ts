import type { Config } from '@toolgate/config';
import type { FastifyRequest } from 'fastify';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/**
 * Returns one of two resource paths, so that the issuer needs no entry per scoped endpoint. Clients accept a prefix.
 */
function getResourcePath(path: string): string {
  return /^\/mcp(?:[/?]|$)/.test(path) ? '/mcp' : '';
}

/** Returns the RFC 9728 metadata for the endpoint at `path`, or undefined if SSO is not configured. */
export function createResourceMetadata({ sso, public_url }: Config['toolgate'], path: string): object | undefined {
  if (!sso) return undefined;
  return {
    resource: `${public_url}${getResourcePath(path)}`,
    resource_name: 'Toolgate',
    authorization_servers: [sso.issuer],
    // Refresh tokens are the client's concern, and listing that scope makes MCP clients force a consent prompt.
    scopes_supported: sso.scopes.filter((scope) => scope !== 'offline_access'),
    bearer_methods_supported: ['header'],
  };
}

/** Returns the `WWW-Authenticate` value that points a client to the metadata, or undefined if SSO is not configured. */
export function createAuthChallenge(
  { sso, public_url }: Config['toolgate'],
  request: FastifyRequest,
): string | undefined {
  if (!sso) return undefined;
  const error = request.headers.authorization ? 'error="invalid_token", ' : '';
  return `Bearer ${error}resource_metadata="${public_url}${METADATA_PATH}${getResourcePath(request.url)}"`;
}
