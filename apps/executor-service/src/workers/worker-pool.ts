import { Piscina } from 'piscina';
import { FairSemaphore } from '../fairness/fair-semaphore.ts';

interface WorkerPoolOptions {
  maxThreads: number;
  maxQueued: number;
  maxHeapMb: number;
  /** How long an idle thread keeps running, with its caches. */
  idleTimeoutMs: number;
  /** If set, aborting a running job terminates its thread. Otherwise the job must enforce its own timeout. */
  terminatesOnAbort: boolean;
}

/** Runs the default export of a worker module on threads that start on demand and are replaced after a crash. */
export class WorkerPool<Job, Result> {
  private readonly threads: Piscina<Job, Result>;
  /** Jobs wait here instead of in piscina's FIFO queue, so that owners are served in round-robin order. */
  private readonly semaphore: FairSemaphore;
  private readonly terminatesOnAbort: boolean;

  constructor(
    workerUrl: URL,
    { maxThreads, maxQueued, maxHeapMb, idleTimeoutMs, terminatesOnAbort }: WorkerPoolOptions,
  ) {
    this.semaphore = new FairSemaphore({ maxRunning: maxThreads, maxQueued });
    this.terminatesOnAbort = terminatesOnAbort;
    this.threads = new Piscina({
      filename: workerUrl.href,
      minThreads: 0,
      maxThreads,
      idleTimeout: idleTimeoutMs,
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: maxHeapMb },
    });
    // Emitted when a thread fails without a job. The next job starts another thread.
    this.threads.on('error', () => {});
  }

  /** Rejects with `PermitRejectedError` if the queue is full, or if `signal` aborts before the job starts. */
  run(ownerId: string, job: Job, signal: AbortSignal): Promise<Result> {
    return this.semaphore.run(ownerId, { signal }, () =>
      this.threads.run(job, this.terminatesOnAbort ? { signal } : {}),
    );
  }

  close(): Promise<void> {
    return this.threads.destroy();
  }
}
