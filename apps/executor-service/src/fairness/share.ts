/** The part of `capacity` that no single root key may use up. */
export function getReserve(capacity: number): number {
  return capacity < 2 ? 0 : Math.ceil(capacity / 8);
}

/**
 * Whether a root key that uses `usedCount` units may take one of `freeCount`. Once only `reserve` is free, it must use
 * fewer than are free, so that some remain for other root keys.
 */
export function isWithinShare(usedCount: number, freeCount: number, reserve: number): boolean {
  return freeCount > reserve || usedCount < freeCount;
}
