import type { Logger } from '@toolgate/telemetry';
import { ExponentialBackoff, handleAll, retry } from 'cockatiel';

export interface BatchOptions<Item> {
  /** What the items are, for the log. */
  name: string;
  /** Stores a batch. A failed batch is retried, so this must be idempotent. */
  write(batch: Item[]): Promise<unknown>;
  logger: Logger;
  maxBatch?: number;
  maxQueued?: number;
  intervalMs?: number;
}

// About two minutes of attempts: enough for a restart of the database or a service.
const writeRetryPolicy = retry(handleAll, {
  maxAttempts: 30,
  backoff: new ExponentialBackoff({ maxDelay: 5_000 }),
}).dangerouslyUnref();

/** Keeps writes off the hot path. At `maxQueued` items it drops new ones and logs their count. */
export class BatchQueue<Item> {
  private readonly options: Required<BatchOptions<Item>>;
  private readonly closeController = new AbortController();
  private readonly timer: NodeJS.Timeout;
  private readonly entries: { item: Item; owner: string | undefined }[] = [];
  private readonly countByOwner = new Map<string, number>();
  private droppedCount = 0;
  private currentWrite = Promise.resolve();
  /** The write that follows the one in progress. Every `flush()` until then returns it. */
  private nextWrite: Promise<void> | undefined;

  constructor(options: BatchOptions<Item>) {
    this.options = { maxBatch: 2_000, maxQueued: 100_000, intervalMs: 250, ...options };
    this.timer = setInterval(() => void this.flush(), this.options.intervalMs).unref();
  }

  /** An `owner` may queue only as many items as there is free capacity, so it cannot fill the queue for other owners. */
  push(item: Item, owner?: string): void {
    const ownedCount = owner === undefined ? 0 : (this.countByOwner.get(owner) ?? 0);
    if (ownedCount >= this.options.maxQueued - this.entries.length) {
      this.droppedCount++;
      return;
    }
    this.entries.push({ item, owner });
    if (owner !== undefined) this.countByOwner.set(owner, ownedCount + 1);
  }

  /** Resolves once everything that is queued now has been written. */
  flush(): Promise<void> {
    this.nextWrite ??= this.currentWrite.then(() => {
      this.nextWrite = undefined;
      return (this.currentWrite = this.writeQueued());
    });
    return this.nextWrite;
  }

  /** Writes the remaining items, without further retries. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    this.closeController.abort();
    await this.flush();
  }

  private takeBatch(size: number): Item[] {
    return this.entries.splice(0, size).map(({ item, owner }) => {
      if (owner === undefined) return item;
      const remainingCount = this.countByOwner.get(owner)! - 1;
      if (remainingCount === 0) this.countByOwner.delete(owner);
      else this.countByOwner.set(owner, remainingCount);
      return item;
    });
  }

  private async writeQueued(): Promise<void> {
    const { name, logger, maxBatch } = this.options;
    // Items that arrive meanwhile wait for the next flush, or steady load would be written a few rows at a time.
    for (let remainingCount = this.entries.length; remainingCount > 0; remainingCount -= maxBatch) {
      const batch = this.takeBatch(Math.min(remainingCount, maxBatch));
      await writeRetryPolicy
        .execute(() => this.options.write(batch), this.closeController.signal)
        .catch((err: unknown) => logger.error({ err, count: batch.length }, `Could not store ${name}`));
      if (this.droppedCount > 0)
        logger.error({ count: this.droppedCount }, `The queue of ${name} was full, so some were dropped`);
      this.droppedCount = 0;
    }
  }
}
