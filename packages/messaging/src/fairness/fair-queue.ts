/** Runs tasks one at a time, round-robin among their owners and in order for each owner. */
export class FairQueue {
  private readonly queues = new Map<string, (() => Promise<void>)[]>();
  private isRunning = false;

  run<Result>(owner: string, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const queue = this.queues.get(owner) ?? [];
      queue.push(() => Promise.resolve().then(task).then(resolve, reject));
      this.queues.set(owner, queue);
      if (!this.isRunning) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isRunning = true;
    // The iterator also visits an owner that is inserted again at the end.
    for (const [owner, queue] of this.queues) {
      await queue.shift()?.();
      this.queues.delete(owner);
      if (queue.length > 0) this.queues.set(owner, queue);
    }
    this.isRunning = false;
  }
}
