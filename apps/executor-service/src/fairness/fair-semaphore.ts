import { addAbortListener } from 'node:events';
import { getReserve, isWithinShare } from './share.ts';

/** A smaller limit has no reserve, so that one key gets all of the concurrency that was configured. */
const MIN_CAPACITY_WITH_RESERVE = 16;

export interface SemaphoreLimits {
  maxRunning: number;
  maxQueued: number;
}

export class PermitRejectedError extends Error {
  constructor(readonly reason: 'queue_full' | 'timeout' | 'cancelled') {
    super(`No permit was granted: ${reason}`);
  }
}

interface Waiter {
  grant(): void;
  reject(reason: PermitRejectedError['reason']): void;
}

interface Usage {
  runningCount: number;
  waiters: Waiter[];
}

/** A semaphore with a queue for each root key. A free permit goes to the root key that holds the fewest. */
export class FairSemaphore {
  /** In round-robin order. */
  private readonly usageByRoot = new Map<string, Usage>();
  private limits: SemaphoreLimits;
  private runningCount = 0;
  private queuedCount = 0;

  constructor(limits: SemaphoreLimits) {
    this.limits = limits;
  }

  setLimits(maxRunning: number, maxQueued: number): void {
    if (maxRunning === this.limits.maxRunning && maxQueued === this.limits.maxQueued) return;
    this.limits = { maxRunning, maxQueued };
    this.grantPermits();
  }

  /** Runs `work` with a permit, or rejects with `PermitRejectedError`. */
  async run<Result>(
    rootId: string,
    options: { signal?: AbortSignal; timeoutMs?: number },
    operation: (wasQueued: boolean) => Promise<Result>,
  ): Promise<Result> {
    if (options.signal?.aborted) throw new PermitRejectedError('cancelled');
    const usage = this.usageByRoot.get(rootId) ?? { runningCount: 0, waiters: [] };
    const mustQueue = !this.canStart(usage);
    if (mustQueue && this.queuedCount >= this.limits.maxQueued) this.evictWaiter(usage);
    this.usageByRoot.set(rootId, usage);
    if (mustQueue) await this.enqueue(rootId, usage, options);
    else this.addRunning(usage, 1);
    try {
      return await operation(mustQueue);
    } finally {
      this.addRunning(usage, -1);
      this.usageByRoot.delete(rootId);
      if (getLoad(usage) > 0) this.usageByRoot.set(rootId, usage);
      this.grantPermits();
    }
  }

  private canStart({ runningCount }: Usage): boolean {
    const { maxRunning } = this.limits;
    const reserve = maxRunning < MIN_CAPACITY_WITH_RESERVE ? 0 : getReserve(maxRunning);
    return isWithinShare(runningCount, maxRunning - this.runningCount, reserve);
  }

  private addRunning(usage: Usage, delta: number): void {
    usage.runningCount += delta;
    this.runningCount += delta;
  }

  /** Rejects the newest waiter of the root key with the highest load. Throws if `requester` would then exceed it. */
  private evictWaiter(requester: Usage): void {
    let heaviest = requester;
    for (const usage of this.usageByRoot.values())
      if (usage.waiters.length > 0 && getLoad(usage) > getLoad(heaviest)) heaviest = usage;
    if (getLoad(heaviest) <= getLoad(requester) + 1) throw new PermitRejectedError('queue_full');
    heaviest.waiters.at(-1)!.reject('queue_full');
  }

  private enqueue(
    rootId: string,
    usage: Usage,
    { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number },
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      const dequeue = (): void => {
        usage.waiters.splice(usage.waiters.indexOf(waiter), 1);
        this.queuedCount--;
        clearTimeout(timer);
        abortListener?.[Symbol.dispose]();
      };
      const waiter: Waiter = {
        grant: () => {
          dequeue();
          this.addRunning(usage, 1);
          resolve();
        },
        reject: (reason) => {
          dequeue();
          if (getLoad(usage) === 0) this.usageByRoot.delete(rootId);
          reject(new PermitRejectedError(reason));
        },
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(() => waiter.reject('timeout'), timeoutMs);
      const abortListener = signal && addAbortListener(signal, () => waiter.reject('cancelled'));
      usage.waiters.push(waiter);
      this.queuedCount++;
    });
  }

  private grantPermits(): void {
    while (this.queuedCount > 0) {
      let next: Usage | undefined;
      for (const usage of this.usageByRoot.values())
        if (usage.waiters.length > 0 && usage.runningCount < (next?.runningCount ?? Infinity)) next = usage;
      if (!next || !this.canStart(next)) return;
      next.waiters[0]!.grant();
    }
  }
}

function getLoad({ runningCount, waiters }: Usage): number {
  return runningCount + waiters.length;
}
