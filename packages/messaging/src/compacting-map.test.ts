import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CompactingMap } from './compacting-map.ts';

test('it holds what a Map would, across many copies', async () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(40)), { minLength: 2_000, maxLength: 2_000 });
  await fc.assert(
    fc.property(steps, (changes) => {
      const [actual, model] = [new CompactingMap(), new Map()];
      const apply = (map) => changes.map(([adds, key], step) => (adds ? void map.set(key, step) : map.delete(key)));
      expect(apply(actual)).toEqual(apply(model));
      expect([...actual]).toEqual([...model]);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test('an entry that is deleted during iteration is not visited', () => {
  const requests = new CompactingMap();
  for (let id = 0; id < 1_000; id++) requests.set(id, id);
  const visited = [];
  for (const id of requests.values()) {
    visited.push(id);
    for (let other = 0; other < 1_000; other++) requests.delete(other);
  }
  expect(visited).toEqual([0]);
});
