import type { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { ShareCounter } from '@toolgate/messaging';

export interface Reservation {
  /** Set while the reservation waits for capacity. It stays pending if the reservation is released first. */
  granted?: Promise<void>;
  /** Lowers a granted reservation to `byteCount`. */
  shrink(byteCount: number): void;
  release(this: void): void;
}

interface Waiter {
  byteCount: number;
  grant(): void;
}

/** Shares the memory for request bodies among root keys. A request that does not fit waits, with its body unread. */
export class RequestBuffer {
  private readonly settings: Settings;
  private readonly bytes = new ShareCounter();
  private readonly waiterCounts = new ShareCounter();
  private readonly waiters = new Map<string, Set<Waiter>>();

  constructor(settings: Settings) {
    this.settings = settings;
  }

  reserve(owner: string, byteCount: number): Reservation {
    let reservedBytes = 0;
    const resize = (nextBytes: number): void => {
      this.bytes.add(owner, nextBytes - reservedBytes);
      reservedBytes = nextBytes;
    };
    const waiter: Waiter = { byteCount, grant: () => resize(byteCount) };
    const reservation: Reservation = {
      shrink: (nextBytes) => {
        resize(Math.min(nextBytes, reservedBytes));
        this.grantWaiters();
      },
      release: () => {
        this.removeWaiter(owner, waiter);
        reservation.shrink(0);
      },
    };
    if (this.hasCapacity(owner, byteCount)) {
      waiter.grant();
      return reservation;
    }
    if (!this.waiterCounts.hasRoom(owner, 1, this.settings.current.toolgate.limits.requests_in_flight)) {
      const message = "Too many requests are waiting for the key's share of toolgate.limits.request_buffer_bytes.";
      throw new ToolgateError('rate_limited', message, { retryAfterSeconds: 1 });
    }
    reservation.granted = new Promise((resolve) => {
      waiter.grant = () => resolve(resize(byteCount));
    });
    this.waiterCounts.add(owner, 1);
    this.waiters.set(owner, (this.waiters.get(owner) ?? new Set()).add(waiter));
    return reservation;
  }

  private hasCapacity(owner: string, byteCount: number): boolean {
    return this.bytes.hasRoom(owner, byteCount, this.settings.current.toolgate.limits.request_buffer_bytes);
  }

  private removeWaiter(owner: string, waiter: Waiter): void {
    const waiters = this.waiters.get(owner);
    if (!waiters?.delete(waiter)) return;
    this.waiterCounts.add(owner, -1);
    if (waiters.size === 0) this.waiters.delete(owner);
  }

  private grantWaiters(): void {
    if (this.waiters.size === 0) return;
    const queues = [...this.waiters].toSorted(([a], [b]) => this.bytes.getUsage(a) - this.bytes.getUsage(b));
    for (const [owner, waiters] of queues) {
      for (const waiter of waiters) {
        if (!this.hasCapacity(owner, waiter.byteCount)) break;
        this.removeWaiter(owner, waiter);
        waiter.grant();
      }
    }
  }
}
