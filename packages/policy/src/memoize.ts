/** Caches each result in a WeakMap by argument identity. The argument must not be mutated afterwards. */
export function memoize<Argument extends object, Result extends object>(
  compute: (argument: Argument) => Result,
): (argument: Argument) => Result {
  const results = new WeakMap<Argument, Result>();
  return (argument) => {
    let result = results.get(argument);
    if (result === undefined) results.set(argument, (result = compute(argument)));
    return result;
  };
}

export const toCachedSet = memoize((names: readonly string[]): ReadonlySet<string> => new Set(names));
