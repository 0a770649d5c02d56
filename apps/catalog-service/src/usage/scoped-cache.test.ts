import { expect, test } from 'vitest';
import { ScopedCache } from './scoped-cache.ts';

test('a full cache evicts the oldest entries of its largest scope', () => {
  const cache = new ScopedCache<number>(10);
  cache.set('small', 'entry', 1, 2);
  cache.set('small', 'entry', 2, 3);
  for (let index = 0; index < 100; index++) cache.set('large', `${index}`, index);
  expect(cache.get('small', 'entry')).toBe(2);
  expect([cache.get('large', '92'), cache.get('large', '93')]).toEqual([undefined, 93]);
});
