import { hash } from 'node:crypto';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { listUrlSecrets } from '@toolgate/encryption';
import { selectForwardedHeaders, lowercaseHeaderNames, type HeaderMap } from '../http-client/forwarded-headers.ts';
import type { UpstreamCredential, CredentialSource, CredentialRequester } from './credential.ts';

/**
 * Tracing and request id headers change with each call, so they are excluded from the credential id. Any other header
 * may be a credential.
 */
const PER_REQUEST_HEADER = /trace|baggage|span|(?:request|correlation|call)-?id|idempotency|^(?:x-)?b3/;
const HEADER_REFERENCE = /^\$\{(X-[\w-]+)\}$/i;

function hashEntries(entries: [string, string][]): string {
  return entries.length === 0
    ? ''
    : hash('sha256', JSON.stringify(entries.toSorted(([a], [b]) => a.localeCompare(b))), 'base64url');
}

/** Adds the caller's headers for this server: those in `extra_headers`, and `x-mcp-<server>-<header>`. */
export class CallerHeaderSource implements CredentialSource {
  private readonly baseSource: CredentialSource;
  private readonly forwardedNames: string[];
  private readonly staticHeaders: HeaderMap;

  constructor(server: ServerDefinition, base: CredentialSource) {
    this.baseSource = base;
    this.forwardedNames = server.extra_headers.map((name) => name.toLowerCase());
    this.staticHeaders = lowercaseHeaderNames(server.static_headers);
  }

  getCredential(
    requester: CredentialRequester,
    server: ServerDefinition,
  ): UpstreamCredential | Promise<UpstreamCredential> {
    for (const name in requester.headers) {
      if (name.startsWith('x-mcp-') || this.forwardedNames.includes(name))
        return this.addForwardedHeaders(requester, server);
    }
    return this.baseSource.getCredential(requester, server);
  }

  discard(credential: UpstreamCredential): boolean {
    return this.baseSource.discard?.(credential) ?? false;
  }

  private async addForwardedHeaders(
    requester: CredentialRequester,
    server: ServerDefinition,
  ): Promise<UpstreamCredential> {
    // A group name that contains a dash is ambiguous as a prefix, and could match another server's headers.
    const groups = server.access_groups.filter((group) => !group.includes('-'));
    const prefixes = [...groups, server.name, server.prefix].map((name) => `x-mcp-${name}-`);
    const listedHeaders = selectForwardedHeaders(requester.headers, { names: this.forwardedNames });
    const base = await this.baseSource.getCredential(requester, server);
    // An upstream trusts headers that arrive with the gateway's credential, so the admin chooses which ones pass.
    const hasGatewayCredential =
      Object.keys({ ...base.headers, ...this.staticHeaders }).length > 0 ||
      server.auth_value !== undefined ||
      (server.url !== undefined && listUrlSecrets(server.url).length > 0);
    const prefixedNames = hasGatewayCredential ? this.forwardedNames : undefined;
    const prefixedHeaders = selectForwardedHeaders(requester.headers, { prefixes, prefixedNames });
    const identityHeaders = [
      ...Object.entries(listedHeaders).filter(([name]) => !PER_REQUEST_HEADER.test(name)),
      ...Object.entries(prefixedHeaders),
    ];
    return {
      id: base.id + hashEntries(identityHeaders),
      headers: { ...base.headers, ...listedHeaders, ...prefixedHeaders, ...this.staticHeaders },
    };
  }
}

/**
 * Builds a stdio server's environment. A value `${X-Name}` is replaced by that caller header, or omitted if the header
 * is absent.
 */
export function createEnvironmentSource({ env }: ServerDefinition): CredentialSource {
  const variables = Object.entries(env).map(([name, value]) => ({
    name,
    value,
    header: HEADER_REFERENCE.exec(value)?.[1],
  }));
  const staticVariables = Object.fromEntries(
    variables.filter(({ header }) => !header).map(({ name, value }) => [name, value]),
  );
  const headerVariables = variables.filter(({ header }) => header);
  const base: UpstreamCredential = { id: '', headers: {}, env: staticVariables };
  return {
    getCredential({ headers = {} }) {
      if (headerVariables.length === 0) return base;
      const callerVariables = headerVariables.flatMap(({ name, header = '' }): [string, string][] => {
        const value = headers[header.toLowerCase()];
        return value === undefined ? [] : [[name, value]];
      });
      return {
        id: hashEntries(callerVariables),
        headers: {},
        env: { ...staticVariables, ...Object.fromEntries(callerVariables) },
      };
    },
  };
}
