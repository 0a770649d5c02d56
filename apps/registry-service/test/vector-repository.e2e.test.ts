import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '@toolgate/database';
import { createTestDatabase, ROOT, createTempDirectory } from '@toolgate/testkit';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { RegistryVectorRepository } from '../src/vectors/registry-vector.repository.ts';

const DIMENSIONS = 64;
const ITEM_COUNT = 1_000;

const directory = createTempDirectory();
const location = process.env.TOOLGATE_TEST_MODE === 'cluster' ? { url: await createTestDatabase() } : { directory };
const database = await openDatabase(location, join(ROOT, 'prisma/migrations'), '0.1.0');
afterAll(async () => {
  await database.$disconnect();
  rmSync(directory, { recursive: true });
});

const dot = (left, right) => left.reduce((sum, value, index) => sum + value * right[index], 0);
const components = fc.noBias(fc.int16Array({ minLength: DIMENSIONS, maxLength: DIMENSIONS }));
const [queryVector, ...itemVectors] = (await fc.sample(components, { seed: 1, numRuns: ITEM_COUNT + 1 })).map(
  (values) => {
    const length = Math.hypot(...values);
    return Float32Array.from(values, (value) => value / length);
  },
);
const items = itemVectors.map((vector, index) => ({ item: `item-${index}`, hash: 'hash', vector }));
const ranking = items
  .map(({ item, vector }) => ({ id: item, similarity: dot(queryVector, vector) }))
  .sort((a, b) => b.similarity - a.similarity)
  .map(({ id, similarity }) => ({ id, similarity: expect.closeTo(similarity, 5) }));

const vectors = new RegistryVectorRepository(database, 'agents', 'model');
await vectors.save(items);

test('exact and HNSW searches return cosine similarities, also for extraIds', async () => {
  const query = { vector: queryVector, limit: 3, extraIds: [ranking[900].id, 'unknown'] };
  const expected = { nearest: ranking.slice(0, 3), extra: [ranking[900]] };
  expect(await vectors.scanAll(query)).toEqual(expected);
  expect(await vectors.searchHnsw(query, 1_000)).toEqual(expected);
  const oddIds = [1, 3, 5, 7].map((rank) => ranking[rank].id);
  expect((await vectors.scanItems(query, oddIds)).nearest).toEqual([ranking[1], ranking[3], ranking[5]]);
});

test('an HNSW search continues past efSearch, so a filter still finds its nearest items', async () => {
  const { nearest } = await vectors.searchHnsw({ vector: queryVector, limit: 400, extraIds: [] }, 40);
  const isVisible = ({ id }) => id.endsWith('0');
  expect(nearest).toHaveLength(400);
  expect(nearest.filter(isVisible).slice(0, 5)).toEqual(ranking.filter(isVisible).slice(0, 5));
});

test('deleteOtherModels keeps the current model and the other kind of item', async () => {
  const repositories = [
    vectors,
    new RegistryVectorRepository(database, 'skills', 'old-model'),
    new RegistryVectorRepository(database, 'agents', 'old-model'),
  ];
  for (const repository of repositories) await repository.save(items.slice(0, 1));
  await vectors.deleteOtherModels();
  const hashes = await Promise.all(repositories.map((repository) => repository.listTextHashes(['item-0'])));
  expect(hashes.map((rows) => rows.length)).toEqual([1, 1, 0]);
});
