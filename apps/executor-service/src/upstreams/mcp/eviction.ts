import { totalmem } from 'node:os';
import { ToolgateError } from '@toolgate/contracts';
import { getReserve, isWithinShare } from '../../fairness/share.ts';
import type { UpstreamLimits } from '../upstream-limits.service.ts';

/**
 * A key has one session per capability set and credential. Root keys with more sessions than this are evicted first.
 */
const TYPICAL_SESSIONS_PER_KEY = 4;
/** The gap between the thresholds keeps the pool from oscillating, which would discard session state. */
const MIN_FREE_MEMORY_RATIO = { toGrow: 0.5, toRetain: 0.25 };
/** Memory is freed only after a process exits, so each check evicts only this fraction of the excess. */
const EVICTION_BATCH_RATIO = 0.1;

interface EvictionCandidate {
  readonly rootId: string;
  readonly referenceCount: number;
  readonly idleSince: number;
}

function getFreeMemoryRatio(): number {
  return process.availableMemory() / Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

/**
 * Returns the session to evict before one starts for `rootId`, or undefined if there is capacity. Throws `rate_limited`
 * if the root key has used its share or all sessions are busy.
 */
export function findEntryToEvict<PoolEntry extends EvictionCandidate>(
  entries: PoolEntry[],
  { guaranteedSessions, max_sessions }: Pick<UpstreamLimits, 'guaranteedSessions' | 'max_sessions'>,
  rootId: string,
): PoolEntry | undefined {
  const reserve = getReserve(guaranteedSessions);
  const byRoot = Map.groupBy(entries, (entry) => entry.rootId);
  const countSessions = (id: string): number => byRoot.get(id)?.length ?? 0;
  const sessionCount = countSessions(rootId);
  if (isWithinShare(sessionCount, guaranteedSessions - entries.length, reserve)) return undefined;

  // A root key that grew past its share while memory was free must not use up the reserve.
  const hasGuaranteedCapacity = (count: (group: PoolEntry[]) => number): boolean => {
    const usedCount = byRoot
      .values()
      .reduce((sum, group) => sum + Math.min(count(group), guaranteedSessions - reserve), 0);
    return isWithinShare(count(byRoot.get(rootId) ?? []), guaranteedSessions - usedCount, reserve);
  };
  const isBelowMax = isWithinShare(sessionCount, max_sessions - entries.length, getReserve(max_sessions));
  // A starting process has not allocated its memory yet, so free memory alone must not admit a burst.
  const mayGrow =
    isBelowMax && hasGuaranteedCapacity((group) => group.filter(({ referenceCount }) => referenceCount > 0).length);
  if (mayGrow && getFreeMemoryRatio() > MIN_FREE_MEMORY_RATIO.toGrow) return undefined;

  const typicalCount = Math.min(TYPICAL_SESSIONS_PER_KEY, Math.ceil(guaranteedSessions / 4));
  const evictable = entries.filter(
    (entry) =>
      entry.referenceCount === 0 &&
      (sessionCount < typicalCount || entry.rootId === rootId || countSessions(entry.rootId) > sessionCount + 1),
  );
  const surplus = evictable.filter((entry) => countSessions(entry.rootId) > typicalCount);
  if (surplus.length > 0) return findLongestIdle(surplus);
  if (isBelowMax && hasGuaranteedCapacity((group) => group.length)) return undefined;
  if (evictable.length > 0) return findLongestIdle(evictable);
  const cause =
    sessionCount === 0
      ? `All ${entries.length} sessions of this server are busy`
      : `All ${sessionCount} sessions in this root key's share of the server are busy`;
  const message = `${cause}, so nothing ran. Try again shortly, or have an admin raise its max_sessions.`;
  throw new ToolgateError('rate_limited', message, { retryAfterSeconds: 1 });
}

function findLongestIdle<PoolEntry extends EvictionCandidate>(entries: PoolEntry[]): PoolEntry {
  return entries.reduce((oldest, entry) => (entry.idleSince < oldest.idleSince ? entry : oldest));
}

/** Lists the idle sessions beyond `guaranteedSessions` to evict because free memory is low. */
export function listMemoryEvictions<PoolEntry extends EvictionCandidate>(
  entries: PoolEntry[],
  guaranteedSessions: number,
): PoolEntry[] {
  if (entries.length <= guaranteedSessions || getFreeMemoryRatio() > MIN_FREE_MEMORY_RATIO.toRetain) return [];
  const byRoot = Map.groupBy(entries, ({ rootId }) => rootId);
  const countSessions = ({ rootId }: PoolEntry): number =>
    Math.max(byRoot.get(rootId)!.length, TYPICAL_SESSIONS_PER_KEY);
  const idle = entries
    .filter(({ referenceCount }) => referenceCount === 0)
    .sort((entry, other) => countSessions(other) - countSessions(entry) || entry.idleSince - other.idleSince);
  const surplus = idle.filter((entry) => countSessions(entry) > TYPICAL_SESSIONS_PER_KEY);
  return (surplus.length > 0 ? surplus : idle).slice(
    0,
    Math.ceil(EVICTION_BATCH_RATIO * (entries.length - guaranteedSessions)),
  );
}
