import { randomUUID } from 'node:crypto';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { type Bus, FairQueue } from '@toolgate/messaging';
import { LimitOperations, type Principal } from '@toolgate/contracts/keys';

const MAX_PAUSE_MS = 250;

// One for the process, like the main thread that it protects.
const queue = new FairQueue();
let nextStartTime = 0;

/**
 * Runs a synchronous step of parsing a large request. Root keys alternate, and each step is followed by a pause of the
 * same duration, so that small requests keep half of the main thread.
 */
export function scheduleParse<Result>(rootId: string, parse: () => Result): Promise<Result> {
  return queue.run(rootId, async () => {
    const pauseMs = nextStartTime - performance.now();
    if (pauseMs >= 1) await sleep(pauseMs);
    const startTime = performance.now();
    try {
      return parse();
    } finally {
      const endTime = performance.now();
      nextStartTime = endTime + Math.min(endTime - startTime, MAX_PAUSE_MS);
      // Two iterations of the event loop always include a poll for I/O, which precedes the handling of the result.
      await setImmediate();
      await setImmediate();
    }
  });
}

/**
 * Runs `parse` unless the caller has exhausted a per-minute limit. A request that fails to parse reaches no handler, so
 * it is counted here, against the key's limit but not its team's.
 */
export async function parseWithinRateLimits<Result>(
  bus: Bus,
  principal: Principal,
  parse: () => Promise<Result>,
): Promise<Result> {
  const limits = principal.limits.filter(({ kind, server }) => kind === 'requests' && !server);
  if (limits.length === 0) return parse();
  await bus.request(LimitOperations.check, { limits });
  try {
    return await parse();
  } catch (error) {
    const keyLimits = limits.filter(({ level }) => level !== 'team');
    await bus.request(LimitOperations.acquire, { lease: randomUUID(), limits: keyLimits });
    throw error;
  }
}
