// A tool pattern is a name in which `*` matches any text and `?` one character. Path glob libraries do not fit: they
// give `/` and `.` a meaning, backtrack, and cannot test whether one pattern includes another.

type Predicate = (text: string) => boolean;

export function isToolGlob(pattern: string): boolean {
  return pattern.includes('*') || pattern.includes('?');
}

/** The segments between stars have fixed lengths, so taking the leftmost match of each needs no backtracking. */
function compileGlob(pattern: string, anyCharacter: string): Predicate {
  const segments = pattern
    .split(/\*+/)
    .map((segment) => segment.replaceAll(/[$()+.[\\\]^{|}]/g, '\\$&').replaceAll('?', anyCharacter));
  const expressions = segments.map(
    (source, index) => new RegExp(index === segments.length - 1 ? `${source}$` : source, index === 0 ? 'uy' : 'ug'),
  );
  return (text) => {
    let offset = 0;
    for (const expression of expressions) {
      expression.lastIndex = offset;
      if (!expression.test(text)) return false;
      offset = expression.lastIndex;
    }
    return true;
  };
}

function compileList(patterns: readonly string[], anyCharacter: string): Predicate {
  const exact = new Set(patterns);
  const globs = [...exact].filter(isToolGlob).map((pattern) => compileGlob(pattern, anyCharacter));
  return (text) => exact.has(text) || globs.some((matches) => matches(text));
}

/** Returns a case-sensitive test of whether any of `patterns` matches a tool name. */
export function compileToolPatterns(patterns: readonly string[]): Predicate {
  return compileList(patterns, '[^]');
}

/** Returns a test that is true only if `patterns` match every name that the given pattern matches. */
export function compileInclusionTest(patterns: readonly string[]): Predicate {
  // A `*` of the given pattern may expand to any length, so only another `*` may consume it.
  return compileList(patterns, '[^*]');
}

/** The patterns of each list that the other list includes. The result never matches more than either list. */
export function intersectToolPatterns(left: readonly string[], right: readonly string[]): string[] {
  return [...new Set([...left.filter(compileInclusionTest(right)), ...right.filter(compileInclusionTest(left))])];
}
