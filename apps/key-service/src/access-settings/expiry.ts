import { ToolgateError } from '@toolgate/contracts';
import { parseDuration } from '@toolgate/contracts/keys';

const MAX_YEAR = 9999;

/** Returns `now` plus `duration` in UTC. `duration` must have passed `DurationSchema`. */
export function addDuration(duration: string, now: Date, field = 'duration'): Date {
  const start = now.toTemporalInstant().toZonedDateTimeISO('UTC');
  try {
    const end = start.add(parseDuration(duration)!);
    if (end.year <= MAX_YEAR) return new Date(end.epochMilliseconds);
  } catch (error) {
    // Temporal throws a RangeError for a result beyond its supported range.
    if (!(error instanceof RangeError)) throw error;
  }
  throw new ToolgateError('invalid_field', `${field}: it would end after the year ${MAX_YEAR}`, { param: field });
}

/** A null expiry means that the key never expires. */
export function getEarliestExpiry(...expiries: (Date | number | null)[]): Date | null {
  const times = expiries.filter((expiry) => expiry !== null).map(Number);
  return times.length > 0 ? new Date(Math.min(...times)) : null;
}
