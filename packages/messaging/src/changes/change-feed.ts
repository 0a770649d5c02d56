import type { Bus } from '../bus/bus.ts';
import {
  ChangeOperations,
  createChangeTopic,
  ToolgateError,
  type Change,
  type ChangeFeedName,
} from '@toolgate/contracts';

const POLL_INTERVAL_MS = 1_000;

/** Passed to listeners when missed changes are no longer retained, so that they invalidate everything. */
export const ALL_TAGS = 'everything';
export type ChangedTags = string[] | typeof ALL_TAGS;

/**
 * Subscribes to one service's change log. Events may be lost, so it also polls every second for missed changes.
 * A listener may receive a change twice.
 */
export class ChangeFeed {
  private readonly bus: Bus;
  private readonly name: ChangeFeedName;
  private readonly maxStaleMs: () => number;
  private readonly listeners = new Set<(tags: ChangedTags) => void>();
  private readonly stop: () => void;
  private lastSequence: number | null = null;
  private confirmedAt = -Infinity;
  private polling: Promise<void> | undefined;

  constructor(bus: Bus, name: ChangeFeedName, maxStaleMs: () => number) {
    this.bus = bus;
    this.name = name;
    this.maxStaleMs = maxStaleMs;
    const unsubscribe = bus.subscribe(createChangeTopic(name), (change) => this.accept(change));
    const timer = setInterval(() => void this.poll(), POLL_INTERVAL_MS).unref();
    this.stop = () => {
      unsubscribe();
      clearInterval(timer);
    };
  }

  get isFresh(): boolean {
    return performance.now() - this.confirmedAt < this.maxStaleMs();
  }

  /** Await this before loading or trusting anything that the feed keeps current. It fails rather than allow stale data. */
  async ensureFresh(): Promise<void> {
    if (this.isFresh) return;
    const previousConfirmation = this.confirmedAt;
    await this.poll();
    // A poll that started before a stall of this process succeeds but is already stale.
    if (!this.isFresh && this.confirmedAt > previousConfirmation) await this.poll();
    if (this.isFresh) return;
    const message = `The ${this.name} service or its database is not reachable, so access cannot be checked. Try again shortly.`;
    throw new ToolgateError('unavailable', message, { retryAfterSeconds: 1 });
  }

  /** The listener runs at once and must not throw: evict, or mark as dirty. Returns a function that removes it. */
  onChange(listener: (tags: ChangedTags) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  accept({ seq, tags }: Change): void {
    if (this.lastSequence !== null && seq <= this.lastSequence) return;
    if (this.lastSequence === seq - 1) this.lastSequence = seq;
    this.notifyListeners(tags);
  }

  close(): void {
    this.stop();
  }

  private notifyListeners(tags: ChangedTags): void {
    for (const listener of this.listeners) listener(tags);
  }

  private poll(): Promise<void> {
    // A failure needs no handling here: the feed goes stale, and `ensureFresh` reports that.
    this.polling ??= this.fetchMissedChanges()
      .catch(() => undefined)
      .finally(() => (this.polling = undefined));
    return this.polling;
  }

  private async fetchMissedChanges(): Promise<void> {
    const requestedAt = performance.now();
    const { head, changes } = await this.bus.request(ChangeOperations[this.name], { after: this.lastSequence });
    if (changes) {
      for (const change of changes) this.accept(change);
    } else {
      this.lastSequence = head;
      this.notifyListeners(ALL_TAGS);
    }
    this.confirmedAt = requestedAt;
  }
}

/** One `ChangeFeed` for each name, shared by all apps in a process and created on first use. */
export class ChangeFeedRegistry {
  private readonly bus: Bus;
  private readonly maxStaleMs: () => number;
  private readonly feeds = new Map<ChangeFeedName, ChangeFeed>();

  constructor(bus: Bus, maxStaleMs: () => number) {
    this.bus = bus;
    this.maxStaleMs = maxStaleMs;
  }

  get(name: ChangeFeedName): ChangeFeed {
    const feed = this.feeds.get(name) ?? new ChangeFeed(this.bus, name, this.maxStaleMs);
    this.feeds.set(name, feed);
    return feed;
  }

  close(): void {
    for (const feed of this.feeds.values()) feed.close();
  }
}
