import { expect, test } from 'vitest';
import { addDuration } from './expiry.ts';

test.each([
  ['30s', '2027-01-31T00:00:30.000Z'],
  ['1h30m', '2027-01-31T01:30:00.000Z'],
  ['2w', '2027-02-14T00:00:00.000Z'],
  ['1mo', '2027-02-28T00:00:00.000Z'],
])('%s after the last day of January ends at %s', (duration, end) => {
  expect(addDuration(duration, new Date('2027-01-31T00:00:00Z')).toISOString()).toBe(end);
});

test.each(['9999999d', '999999999mo', '999999999w'])('%s is rejected as too long', (duration) => {
  expect(() => addDuration(duration, new Date(), 'grace_period')).toThrow(
    'grace_period: it would end after the year 9999',
  );
});
