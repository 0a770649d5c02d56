import { setTimeout as sleep } from 'node:timers/promises';

/** Sends request number `index`. Latency is measured from `startTime`, a `performance.now()` value. */
type SendRequest = (index: number, startTime: number) => Promise<void> | undefined;

interface LoadOptions {
  /** The total request rate. If unset, each connection sends as soon as its previous request completes. */
  perSecond?: number;
  isDone: (sentCount: number) => boolean;
}

/** Sends requests on all `connections` until `isDone`, and returns the request count. */
export async function generateLoad(connections: SendRequest[], { perSecond, isDone }: LoadOptions): Promise<number> {
  const startTime = performance.now();
  let sentCount = 0;

  async function runConnection(send: SendRequest): Promise<void> {
    while (!isDone(sentCount)) {
      const index = sentCount++;
      const dueTime = perSecond ? startTime + (index * 1_000) / perSecond : performance.now();
      const delayMs = dueTime - performance.now();
      if (delayMs > 0) await sleep(delayMs);
      // An overdue request is timed from `dueTime`, so that its latency includes the wait for a free connection.
      await send(index, delayMs > 0 ? performance.now() : dueTime);
    }
  }

  await Promise.all(connections.map(runConnection));
  return sentCount;
}
