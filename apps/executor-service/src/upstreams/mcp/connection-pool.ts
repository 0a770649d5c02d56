import type { UpstreamLimits } from '../upstream-limits.service.ts';
import type { McpConnection } from './mcp-connection.ts';
import { listMemoryEvictions, findEntryToEvict } from './eviction.ts';

/** Created before its connection opens, so that concurrent requests share one connection attempt. */
export interface PoolEntry {
  readonly name: string;
  /** The root key whose share it counts towards. */
  readonly rootId: string;
  readonly opened: Promise<McpConnection>;
  connection?: McpConnection;
  /** The owner of the session state, set by the first request that uses it. */
  owner?: string;
  /** Set until a caller has been notified that the previous session's state is lost. */
  replacesLostState?: boolean;
  referenceCount: number;
  idleSince: number;
  expiryTimer?: NodeJS.Timeout;
}

/** The connection for listings and shared sessions. It does not count toward `max_sessions`. */
const SHARED_CONNECTION_NAME = '';
const MEMORY_CHECK_INTERVAL_MS = 2_000;

/** The connections to one server, with `idle_expiry` and `max_sessions`. A connection in use is never evicted. */
export class ConnectionPool {
  /** The stateful entries by owner. */
  readonly owners = new Map<string, Set<PoolEntry>>();
  private readonly entries = new Map<string, PoolEntry>();
  /** All entries that have not finished closing, including retired ones. */
  private readonly unclosed = new Map<PoolEntry, PromiseWithResolvers<void>>();
  private isWatchingMemory = false;
  private guaranteedSessions = 0;

  /** Each call must be matched by a call to `release`. */
  acquire(
    name: string,
    rootId: string,
    limits: UpstreamLimits,
    open: (entry: () => PoolEntry) => Promise<McpConnection>,
  ): PoolEntry {
    const entry = this.entries.get(name) ?? this.add(name, rootId, limits, open);
    entry.referenceCount++;
    this.guaranteedSessions = limits.guaranteedSessions;
    this.watchMemory();
    return entry;
  }

  release(entry: PoolEntry, limits: UpstreamLimits): void {
    if (--entry.referenceCount > 0) return;
    if (this.entries.get(entry.name) !== entry) return void this.closeConnection(entry);
    entry.idleSince = performance.now();
    entry.expiryTimer ??= this.scheduleExpiry(entry, limits.idle_expiry * 1_000, limits.idle_expiry * 1_000);
  }

  /** Removes `entry` from the pool. Its connection closes when `referenceCount` reaches 0. */
  retire(entry: PoolEntry): void {
    if (this.entries.get(entry.name) !== entry) return;
    this.entries.delete(entry.name);
    const { owner = '' } = entry;
    const owned = this.owners.get(owner);
    if (owned?.delete(entry) && owned.size === 0) this.owners.delete(owner);
    entry.connection?.endSubscriptions();
    if (entry.referenceCount === 0) void this.closeConnection(entry);
  }

  assignOwner(entry: PoolEntry, owner: string): void {
    if (this.entries.get(entry.name) !== entry) return;
    entry.owner = owner;
    this.owners.getOrInsertComputed(owner, () => new Set()).add(entry);
  }

  async close({ drain }: { drain: boolean }): Promise<void> {
    for (const entry of this.entries.values()) this.retire(entry);
    if (!drain) for (const entry of this.unclosed.keys()) void this.closeConnection(entry);
    await Promise.all([...this.unclosed.values()].map(({ promise }) => promise));
  }

  private add(
    name: string,
    rootId: string,
    limits: UpstreamLimits,
    open: (entry: () => PoolEntry) => Promise<McpConnection>,
  ): PoolEntry {
    const eviction = name === SHARED_CONNECTION_NAME ? undefined : this.evictIfFull(rootId, limits);
    const opened = Promise.resolve(eviction).then(() => open(() => entry));
    const entry: PoolEntry = { name, rootId, opened, referenceCount: 0, idleSince: 0 };
    this.entries.set(name, entry);
    this.unclosed.set(entry, Promise.withResolvers());
    entry.opened.then(
      (connection) => (entry.connection = connection),
      () => this.retire(entry),
    );
    return entry;
  }

  /**
   * Resolves when the evicted connection has closed, so that `max_sessions` also counts processes that are still
   * exiting.
   */
  private evictIfFull(rootId: string, limits: UpstreamLimits): Promise<void> | undefined {
    const evicted = findEntryToEvict(this.listEvictable(), limits, rootId);
    if (!evicted) return undefined;
    this.retire(evicted);
    return this.unclosed.get(evicted)?.promise;
  }

  /** A process's memory use can grow long after it starts, so free memory is polled. */
  private watchMemory(): void {
    if (this.isWatchingMemory || this.entries.size <= this.guaranteedSessions) return;
    this.isWatchingMemory = true;
    setTimeout(() => {
      for (const entry of listMemoryEvictions(this.listEvictable(), this.guaranteedSessions)) this.retire(entry);
      this.isWatchingMemory = false;
      this.watchMemory();
    }, MEMORY_CHECK_INTERVAL_MS).unref();
  }

  private listEvictable(): PoolEntry[] {
    return [...this.entries.values()].filter(({ name }) => name !== SHARED_CONNECTION_NAME);
  }

  /** The timer is not reset on each use. It checks `idleSince` when it fires, and reschedules itself if needed. */
  private scheduleExpiry(entry: PoolEntry, idleMs: number, delayMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      const remainingMs = entry.idleSince + idleMs - performance.now();
      entry.expiryTimer = undefined;
      if (entry.referenceCount > 0 || entry.connection?.isWatching) return;
      if (remainingMs > 0) entry.expiryTimer = this.scheduleExpiry(entry, idleMs, remainingMs);
      else this.retire(entry);
    }, delayMs).unref();
  }

  private async closeConnection(entry: PoolEntry): Promise<void> {
    clearTimeout(entry.expiryTimer);
    // A failed connection attempt has already rejected its requests, and needs no cleanup.
    await entry.opened.then((connection) => connection.close()).catch(() => undefined);
    this.unclosed.get(entry)?.resolve();
    this.unclosed.delete(entry);
  }
}
