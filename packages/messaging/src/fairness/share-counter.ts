import { CompactingMap } from '../compacting-map.ts';

/** Counts each owner's use of a shared capacity. */
export class ShareCounter {
  private readonly usage = new CompactingMap<string, number>();
  private totalUsage = 0;

  get total(): number {
    return this.totalUsage;
  }

  getUsage(owner: string): number {
    return this.usage.get(owner) ?? 0;
  }

  /**
   * An owner may use as much as is still free: one owner gets half of `capacity`, two get a third each, and some always
   * remains for the next. An `amount` above `capacity` fits when nothing else is in use.
   */
  hasRoom(owner: string, amount: number, capacity: number): boolean {
    return this.totalUsage === 0 || this.getUsage(owner) + amount <= capacity - this.totalUsage;
  }

  /** A negative `amount` releases capacity. */
  add(owner: string, amount: number): void {
    const usage = this.getUsage(owner) + amount;
    this.totalUsage += amount;
    if (usage > 0) this.usage.set(owner, usage);
    else this.usage.delete(owner);
  }
}
