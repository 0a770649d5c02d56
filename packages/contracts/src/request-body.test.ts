import { expect, test } from 'vitest';
import { checkJsonLimits } from './request-body.ts';

const limits = { request_bytes: 1e6, json_depth: 8, json_values: 1_000 };
const repeatNumber = (source, count) => `[${Array(count).fill(source).join()}]`;

test.each(['1e400', '12345678901234567890'])(
  'a request holds a tenth of json_values in numbers such as %s',
  (source) => {
    expect(checkJsonLimits(repeatNumber(source, 100), limits)).toBe(101);
    expect(() => checkJsonLimits(repeatNumber(source, 101), limits)).toThrow('more than 100 numbers');
  },
);

test('doubles at full precision count as ordinary values', () => {
  expect(checkJsonLimits(repeatNumber(Math.PI, 900), limits)).toBe(901);
});
