import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from './index.ts';

const OPTIONS = { seed: 20_270_108, numRuns: 2_000 };
const UNITS = { s: 'seconds', m: 'minutes', min: 'minutes', h: 'hours', days: 'days', w: 'weeks', mo: 'months' };

test.each([
  '',
  '5',
  'h',
  '1.5h',
  '1h30',
  '500ms',
  '1M',
  '-1h',
  '1h,30m',
  '1hx',
  '1h\n',
  '1constructor',
  '1s'.repeat(51),
])('%j is rejected', (text) => expect(parseDuration(text)).toBeUndefined());

test('every term is added to its unit', async () => {
  const term = fc.tuple(fc.nat(99_999), fc.constantFrom(...Object.keys(UNITS)));
  const property = fc.property(
    fc.array(term, { minLength: 1, maxLength: 8 }),
    fc.constantFrom('', ' '),
    (terms, separator) => {
      const expected = {};
      for (const [count, name] of terms) expected[UNITS[name]] = (expected[UNITS[name]] ?? 0) + count;
      expect(parseDuration(terms.flat().join(separator))).toEqual(expected);
    },
  );
  await fc.assert(property, OPTIONS);
});

test('arbitrary text is rejected, or none of its numbers is dropped', async () => {
  const unit = fc.oneof(
    { weight: 20, arbitrary: fc.constantFrom('1', '30', 'h', 'm', 'o', 's', '2d', ' ', '.') },
    fc.string({ unit: 'binary' }),
  );
  const sumNumbers = (numbers) => numbers.reduce((sum, number) => sum + Number(number), 0);
  const property = fc.property(fc.string({ unit }), (text) => {
    const duration = parseDuration(text);
    fc.pre(duration !== undefined);
    expect(sumNumbers(Object.values(duration!))).toBe(sumNumbers(text.match(/\d+/g)));
  });
  await fc.assert(property, OPTIONS);
});
