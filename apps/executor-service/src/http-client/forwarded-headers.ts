export type HeaderMap = Record<string, string>;

/** Framing and protocol headers, which a caller may not set. */
const RESERVED =
  /^(?:host|connection|keep-alive|te|trailer|upgrade|expect|transfer-encoding|accept|accept-encoding|content-(?:length|type|encoding)|last-event-id|x-litellm-api-key|(?:proxy|mcp)-.*|)$/;

/** Cookies, and what a trusted proxy reports about a request. An upstream would take a caller's value for the gateway's. */
const NEVER_FORWARDED =
  /^(?:cookie2?|via|(?:x-)?forwarded(?:-.*)?|x-(?:original|envoy)-.*|x-rewrite-url|x-(?:real|originating|remote)-(?:ip|addr)|(?:.*-)?(?:client|connecting)-ip(?:v6)?)$/;

export function lowercaseHeaderNames(headers: HeaderMap): HeaderMap {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

interface ForwardingRules {
  names?: readonly string[];
  prefixes?: readonly string[];
  /** If set, a prefixed header passes only when this list has its name or the name is `authorization`. */
  prefixedNames?: readonly string[];
}

/**
 * Selects the `callerHeaders` to forward: those in `names`, and those with one of `prefixes`, which is stripped. A
 * prefixed header overrides a listed one, and a later prefix overrides an earlier one.
 */
export function selectForwardedHeaders(
  callerHeaders: HeaderMap | undefined,
  { names = [], prefixes = [], prefixedNames }: ForwardingRules,
): HeaderMap {
  const entries = Object.entries(callerHeaders ?? {});
  const listedHeaders = entries.filter(([name]) => includesHeader(names, name));
  const prefixedHeaders = prefixes
    .flatMap((prefix) =>
      entries
        .filter(([name]) => name.startsWith(prefix.toLowerCase()))
        .map(([name, value]): [string, string] => [name.slice(prefix.length).toLowerCase(), value]),
    )
    .filter(([name]) => !prefixedNames || name === 'authorization' || includesHeader(prefixedNames, name));
  return Object.fromEntries([...listedHeaders, ...prefixedHeaders].filter(([name]) => isForwardable(name)));
}

function includesHeader(names: readonly string[], lowerCaseName: string): boolean {
  return names.some((name) => name.toLowerCase() === lowerCaseName);
}

function isForwardable(name: string): boolean {
  // CGI-style servers read `_` as `-`.
  return !RESERVED.test(name) && !NEVER_FORWARDED.test(name.replaceAll('_', '-'));
}
