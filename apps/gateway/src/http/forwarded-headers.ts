import type { IncomingHttpHeaders } from 'node:http';

const CREDENTIAL_HEADERS = ['cookie', 'proxy-authorization', 'x-litellm-api-key', 'mcp-session-id'];
const HOP_HEADERS = [
  'accept',
  'accept-encoding',
  'connection',
  'content-encoding',
  'content-length',
  'content-type',
  'expect',
  'host',
  'keep-alive',
  'last-event-id',
  'mcp-method',
  'mcp-name',
  'mcp-protocol-version',
  'te',
  'transfer-encoding',
  'upgrade',
  'x-mcp-servers',
];
const EXCLUDED_HEADERS = new Set([...CREDENTIAL_HEADERS, ...HOP_HEADERS]);

/**
 * Returns the headers that a server's settings may forward upstream. Any header whose value contains `key` is excluded.
 */
export function pickForwardableHeaders(headers: IncomingHttpHeaders, key: string): Record<string, string> | undefined {
  let forwarded: Record<string, string> | undefined;
  for (const name in headers) {
    const value = headers[name];
    if (typeof value === 'string' && !EXCLUDED_HEADERS.has(name) && !value.includes(key))
      (forwarded ??= {})[name] = value;
  }
  return forwarded;
}
