import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { JsonObject } from '@toolgate/json';
import type { ServerListing } from './prompt-resource-list.cache.ts';

const QUALIFIED_URI = /^toolgate:\/\/([^/]+)\/(.+)$/s;

/** Identifies a prompt or resource by its server and its upstream name or URI. */
export interface ItemAddress {
  server: ServerDefinition;
  name: string;
}

function getUriAuthority({ prefix }: ServerDefinition): string {
  return encodeURIComponent(prefix);
}

export function mergePrompts(listings: ServerListing[]): JsonObject[] {
  return listings.flatMap(({ server, items = [] }) =>
    items.map((prompt) => ({ ...prompt, name: `${server.prefix}-${String(prompt.name)}` })),
  );
}

/**
 * URIs are unchanged, because results link to them. Only a URI that an earlier server also lists gets a `toolgate://`
 * prefix.
 */
export function mergeResources(listings: ServerListing[], field: 'uri' | 'uriTemplate'): JsonObject[] {
  const owners = new Map<unknown, ServerDefinition>();
  return listings.flatMap(({ server, items = [] }) =>
    items.map((item) => {
      return owners.getOrInsert(item[field], server) === server
        ? item
        : { ...item, [field]: `toolgate://${getUriAuthority(server)}/${String(item[field])}` };
    }),
  );
}

export function parsePrefixedPrompt(servers: readonly ServerDefinition[], name: string): ItemAddress | undefined {
  const server = servers.find(({ prefix }) => name.startsWith(`${prefix}-`));
  return server && { server, name: name.slice(server.prefix.length + 1) };
}

export function parseQualifiedUri(servers: readonly ServerDefinition[], uri: string): ItemAddress | undefined {
  const [, prefix, name = ''] = QUALIFIED_URI.exec(uri) ?? [];
  const server = servers.find((candidate) => getUriAuthority(candidate) === prefix);
  return server && { server, name };
}

/**
 * Finds the servers that may have `uri`: the first that lists it, or else those with the longest matching template
 * prefix, or else those that use its scheme.
 */
export function findResourceServers(
  uri: string,
  resources: ServerListing[],
  templates: ServerListing[],
): ServerDefinition[] {
  const [exactMatch] = [...resources, ...templates].filter(({ items }) =>
    items?.some((item) => item.uri === uri || item.uriTemplate === uri),
  );
  if (exactMatch) return [exactMatch.server];
  const matches = templates.flatMap(({ server, items = [] }) =>
    items
      .map(({ uriTemplate }) => ({ server, start: String(uriTemplate).replace(/\{.*/s, '') }))
      .filter(({ start }) => uri.startsWith(start)),
  );
  const longestPrefixLength = matches.reduce((longest, { start }) => Math.max(longest, start.length), 0);
  if (matches.length > 0)
    return [
      ...new Set(matches.filter(({ start }) => start.length === longestPrefixLength).map(({ server }) => server)),
    ];
  const scheme = uri.slice(0, uri.indexOf(':') + 1);
  const schemeListings = [...resources, ...templates].filter(({ items }) =>
    items?.some((item) => String(item.uri ?? item.uriTemplate).startsWith(scheme)),
  );
  return [...new Set(schemeListings.map(({ server }) => server))];
}
