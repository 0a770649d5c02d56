import { compileToolPatterns, type ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import { memoize } from './memoize.ts';

type ServerNaming = Pick<ServerPolicyAttributes, 'name' | 'prefix'>;
type ToolMatcher = (toolName: string) => boolean;

/** Only a literal prefix counts. Otherwise `git*` would match every tool of the server `github`. */
function addUnprefixed(patterns: readonly string[], prefixes: readonly string[]): string[] {
  return patterns.flatMap((pattern) => [
    pattern,
    ...prefixes.filter((prefix) => pattern.startsWith(`${prefix}-`)).map((prefix) => pattern.slice(prefix.length + 1)),
  ]);
}

/** For a server's list that allows tools. It is case-sensitive, since ignoring case would allow more. */
export function compileAllowList(patterns: readonly string[], { prefix, name }: ServerNaming): ToolMatcher {
  return compileToolPatterns(addUnprefixed(patterns, [prefix, name]));
}

/** For a server's list that restricts tools. It ignores case. */
export function compileRestrictionList(patterns: readonly string[], { prefix, name }: ServerNaming): ToolMatcher {
  const [lowerPatterns, lowerPrefixes] = [patterns, [prefix, name, '*']].map((texts) =>
    texts.map((text) => text.toLowerCase()),
  );
  const matches = compileToolPatterns(addUnprefixed(lowerPatterns!, lowerPrefixes!));
  return (toolName) => matches(toolName.toLowerCase());
}

function cacheMatchers(
  compile: typeof compileAllowList,
): (patterns: readonly string[], server: ServerNaming, toolName: string) => boolean {
  const getCache = memoize((_server: ServerNaming) => new WeakMap<readonly string[], ToolMatcher>());
  return (patterns, server, toolName) => {
    if (patterns.length === 0) return false;
    const cache = getCache(server);
    let matches = cache.get(patterns);
    if (!matches) cache.set(patterns, (matches = compile(patterns, server)));
    return matches(toolName);
  };
}

export const matchesAllowList = cacheMatchers(compileAllowList);
export const matchesRestrictionList = cacheMatchers(compileRestrictionList);
