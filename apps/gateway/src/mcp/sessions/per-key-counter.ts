/** Counts a resource, such as open streams, per key id. */
export class PerKeyCounter {
  private readonly counts = new Map<string, number>();

  get(keyId: string): number {
    return this.counts.get(keyId) ?? 0;
  }

  /** Increments the count for `keyId`. Returns a function that decrements it. */
  acquire(keyId: string): () => void {
    this.counts.set(keyId, this.get(keyId) + 1);
    return () => {
      if (this.get(keyId) > 1) this.counts.set(keyId, this.get(keyId) - 1);
      else this.counts.delete(keyId);
    };
  }
}
