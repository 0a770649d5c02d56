import { Injectable } from '@nestjs/common';
import { CacheQuota } from '@toolgate/messaging';
import { LRUCache } from 'lru-cache';

const MAX_HISTORY_SIZE = 10_000;
const MAX_SESSIONS_PER_ROOT_KEY = MAX_HISTORY_SIZE / 4;
/** Long enough to distinguish key hashes. Two keys with the same prefix would only share a replica and a quota. */
const KEY_PREFIX_LENGTH = 16;
/** The quota owner of a peer's session whose history record has not arrived. */
const UNKNOWN_ROOT = 'unknown';

export function getSessionName(serverId: string, owner: string): string {
  return `${serverId}/${owner.slice(0, KEY_PREFIX_LENGTH)}`;
}

/** Replicas exchange records in this form, so that each of them applies the root key's quota. */
function formatRecord(name: string, rootPrefix: string): string {
  return `${name}\t${rootPrefix}`;
}

/** The sessions that were recently open on any replica. A session that is opened again has lost its state. */
@Injectable()
export class SessionHistoryCache {
  onOpened: ((record: string) => void) | undefined;
  private readonly rootsByName = new LRUCache<string, string>({
    max: MAX_HISTORY_SIZE,
    noDisposeOnSet: true,
    dispose: (_rootPrefix, name) => this.quota.delete(name),
  });
  private readonly quota: CacheQuota = new CacheQuota(MAX_SESSIONS_PER_ROOT_KEY, (name) =>
    this.rootsByName.delete(name),
  );

  /** Least recently used first. */
  listRecords(): string[] {
    return [...this.rootsByName.entries()].map(([name, rootPrefix]) => formatRecord(name, rootPrefix)).toReversed();
  }

  /** Returns true if the session `name` has been open before. */
  recordOpened(name: string, rootId: string): boolean {
    const wasOpen = this.rootsByName.has(name);
    const rootPrefix = rootId.slice(0, KEY_PREFIX_LENGTH);
    this.add(name, rootPrefix);
    this.onOpened?.(formatRecord(name, rootPrefix));
    return wasOpen;
  }

  /** Adds a peer's `records`, and marks its `openSessions` as recently used. */
  merge(records: readonly string[], openSessions: readonly string[]): void {
    for (const record of records) {
      const [name = '', rootPrefix = UNKNOWN_ROOT] = record.split('\t');
      this.add(name, rootPrefix);
    }
    for (const name of openSessions) this.add(name, this.rootsByName.peek(name) ?? UNKNOWN_ROOT);
  }

  private add(name: string, rootPrefix: string): void {
    this.quota.add(rootPrefix, name);
    this.rootsByName.set(name, rootPrefix);
  }
}
