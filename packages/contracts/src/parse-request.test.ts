import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { parseRequest } from './parse-request.ts';

const schema = z.object({ names: z.array(z.string()) });
const validNames = Array(5_000).fill('a');

test('a long valid array is returned whole', () => {
  expect(parseRequest(schema, { names: validNames }).names).toHaveLength(5_000);
});

test('an error names the field of an invalid item, at any index', () => {
  expect(() => parseRequest(schema, { names: ['a', 1, ...validNames] })).toThrow(/^names\[1\]: /);
  expect(() => parseRequest(schema, { names: [...validNames, 1] })).toThrow(/^names: .*item after the first 2000/);
});

test('only the start of a long invalid array is diagnosed', () => {
  const checkItem = vi.fn(() => false);
  const input = Array(100_000).fill(1);
  expect(() => parseRequest(z.array(z.custom(checkItem)), input)).toThrow('[9]: ');
  expect(checkItem.mock.calls.length).toBeLessThan(2_100);
});
