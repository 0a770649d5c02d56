import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findNearestVisible } from './nearest-neighbors.ts';

/** Item `n` is the n-th nearest. */
const ALL_ITEMS = Array.from({ length: 20_000 }, (_, rank) => ({ id: String(rank), similarity: 1 - rank / 20_000 }));
const getItems = (ids) => ids.map((id) => ALL_ITEMS[Number(id)]!);

test('the nearest visible items are found for any distribution of visible items', async () => {
  const createResult = (nearest, { limit, extraIds }) =>
    Promise.resolve({ nearest: nearest.slice(0, limit), extra: getItems(extraIds) });
  const layout = fc.record({
    stored: fc.constantFrom(30, 800, ALL_ITEMS.length),
    // The nearest vectors may be of items that this replica does not have.
    unknown: fc.constantFrom(0, 0, 3),
    hiddenShare: fc.constantFrom(0, 0, 0.01, 0.5, 0.9),
    stride: fc.constantFrom(1, 1, 2, 7, 10, 40),
    limit: fc.integer({ min: 1, max: 200 }),
  });
  const property = fc.property(layout, async ({ stored, unknown, hiddenShare, stride, limit }) => {
    const space = ALL_ITEMS.slice(0, stored);
    const vectors = {
      scanAll: (query) => createResult(space, query),
      scanItems: (query, items) => createResult(getItems(items), query),
      searchHnsw(query, efSearch) {
        expect(efSearch).toBeLessThanOrEqual(1_000);
        return createResult(space, query);
      },
    };
    const known = space.slice(unknown);
    const visible = known.slice(Math.floor(hiddenShare * known.length)).filter((_, index) => index % stride === 0);
    const farthest = visible.at(-1)!;
    const neighbors = await findNearestVisible(
      vectors,
      { vector: new Float32Array(), limit, extraIds: [farthest.id] },
      new Map(visible.map(({ id }) => [id, true])),
      known.length,
    );
    expect(neighbors).toEqual([...visible.slice(0, limit), farthest]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
