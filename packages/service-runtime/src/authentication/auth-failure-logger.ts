import { randomUUID } from 'node:crypto';
import type { Bus } from '@toolgate/messaging';
import type { Credentials, ErrorCode } from '@toolgate/contracts';
import { CallLogOperations, type CallRecord, type Principal } from '@toolgate/contracts/keys';
import { LRUCache } from 'lru-cache';

const WINDOW_MS = 60_000;
const MAX_RECORDS_PER_KEY = 10;
const MAX_TRACKED_KEYS = 10_000;

/**
 * Records in the call log that an existing key was rejected. Per key and `WINDOW_MS`, each pair of error code and address
 * is recorded once, up to `MAX_RECORDS_PER_KEY`, so that a flood neither fills the table nor displaces other keys.
 */
export class AuthFailureLogger {
  private readonly bus: Bus;
  private readonly recorded = new LRUCache<string, Set<string>>({
    max: MAX_TRACKED_KEYS,
    ttl: WINDOW_MS,
    noUpdateTTL: true,
  });

  constructor(bus: Bus) {
    this.bus = bus;
  }

  record(
    { id: keyId, userId, teamId }: Pick<Principal, 'id' | 'userId' | 'teamId'>,
    { client: { address }, requestId }: Credentials,
    code: ErrorCode,
  ): void {
    const recorded = this.recorded.get(keyId) ?? new Set();
    const failure = `${code} ${address}`;
    if (recorded.has(failure) || recorded.size >= MAX_RECORDS_PER_KEY) return;
    this.recorded.set(keyId, recorded.add(failure));
    const callerFields = { keyId, userId, teamId, address, requestId };
    const call: CallRecord = {
      ...callerFields,
      id: randomUUID(),
      at: Date.now(),
      serverId: null,
      tool: '',
      outcome: 'denied',
      code,
      durationMs: 0,
    };
    // If the write fails, the next identical failure is recorded instead.
    this.bus.request(CallLogOperations.record, { calls: [call] }).catch(() => recorded.delete(failure));
  }
}
