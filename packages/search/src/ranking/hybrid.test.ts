import { afterAll, beforeAll, expect, test } from 'vitest';
import { getPassages, type NeighborSource, type SearchDocument } from '../index.ts';
import { computeDotProduct } from '../indexes/dot-product.ts';
import { buildEmbeddedIndex, searchIds, buildIndex, OFFICE_TOOLS, openModel, createTool } from '../../test/fixtures.ts';

const embedder = openModel('english');
beforeAll(() => embedder.waitUntilLoaded());
afterAll(() => embedder.close());

test('vector search finds what keywords cannot, and the contributions sum to the score', async () => {
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  const query = 'will it rain tomorrow';
  expect(await searchIds(index, query, { embedder, ranker: 'keyword' })).toEqual([]);
  const { hits, ranker } = await index.search({ query, limit: 5, embedder });
  expect([ranker, ...hits.map(({ id }) => id)]).toEqual(['hybrid', 'weather-forecast']);
  expect(hits[0]!.contributions).toEqual({ keyword: 0, vector: hits[0]!.score, usage: 0 });
});

test('in a small index, a low similarity is enough', async () => {
  const index = await buildEmbeddedIndex(
    [...OFFICE_TOOLS, createTool('cal-create_event', 'Create a calendar event')],
    embedder,
  );
  expect((await searchIds(index, 'schedule a meeting', { embedder }))[0]).toBe('cal-create_event');
  expect((await searchIds(index, 'what is 6 times 7', { embedder }))[0]).toBe('math-multiply');
});

test('in an index of a dozen tools, a short query needs no higher similarity than a long one', async () => {
  const others = 'Echoes text,Lists variables,Returns a logo,Toggles logging,Reads a resource,Waits,Logs in'.split(',');
  const index = await buildEmbeddedIndex(
    [...OFFICE_TOOLS, ...others.map((text, position) => createTool(`misc-t${position}`, text))],
    embedder,
  );
  expect(await searchIds(index, 'seven times eight', { embedder, limit: 1 })).toEqual(['math-multiply']);
  expect(await searchIds(index, 'bake a cake', { embedder })).toEqual([]);
});

test('add comes before multiply, with confidence', async () => {
  const { hits } = await (
    await buildEmbeddedIndex(OFFICE_TOOLS.slice(3), embedder)
  ).search({ query: 'add numbers', limit: 5, embedder });
  expect(hits.map(({ id, confidence }) => [id, confidence >= 0.7])).toEqual([
    ['math-add', true],
    ['math-multiply', false],
  ]);
});

test.each(['bake a chocolate cake', 'zzqx vvkk', '???'])(
  '%s has no hits unless weak matches are requested',
  async (query) => {
    const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
    expect(await searchIds(index, query, { embedder })).toEqual([]);
    expect(await searchIds(index, query, { embedder, includeWeakMatches: true })).toHaveLength(5);
  },
);

test('a similarity threshold drops the far hits', async () => {
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  const { hits } = await index.search({ query: 'add numbers', limit: 5, embedder });
  expect(await searchIds(index, 'add numbers', { embedder, minSimilarity: hits[0]!.similarity })).toEqual(['math-add']);
});

test('a tool with no vector yet is found by its keywords', async () => {
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  const fresh = createTool('sky-pollen', 'Gives the pollen forecast');
  index.set(fresh, fresh);
  expect((await searchIds(index, 'pollen forecast', { embedder }))[0]).toBe('sky-pollen');
});

test('a query in an unsupported script is ranked by keywords only', async () => {
  const index = await buildEmbeddedIndex(
    [...OFFICE_TOOLS, createTool('cn-a', '向指定地址发送电子邮件'), createTool('cn-b', '查询城市天气')],
    embedder,
  );
  const request = { query: '发送邮件', limit: 5 };
  expect(await index.search({ ...request, embedder })).toEqual(await index.search(request));
});

test('falls back to keywords while the model is unavailable', async () => {
  const unavailableEmbedder = { multilingual: false, unrelatedSimilarity: 0, embedQueries: async () => undefined };
  const result = await (
    await buildEmbeddedIndex(OFFICE_TOOLS, embedder)
  ).search({ query: 'translate', limit: 1, embedder: unavailableEmbedder });
  expect(result).toMatchObject({ ranker: 'keyword', hits: [{ id: 'text-translate' }] });
});

test('vectors of another length are never compared', async () => {
  const other = { multilingual: false, unrelatedSimilarity: 0, embedQueries: async () => [Float32Array.of(1, 0)] };
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  expect(await searchIds(index, 'translate', { embedder: other })).toEqual(['text-translate']);
  index.setVector('math-add', Float32Array.of(1, 0));
  expect(await searchIds(index, 'sum', { embedder: other })).toEqual(['math-add']);
});

test('history and feedback match by vector similarity too', async () => {
  const index = await buildEmbeddedIndex(
    [...OFFICE_TOOLS, createTool('a-cancel', 'Cancels a meeting'), createTool('b-cancel', 'Cancels a flight')],
    embedder,
  );
  expect((await searchIds(index, 'cancel it', { embedder, history: ['the team gathers in room four'] }))[0]).toBe(
    'a-cancel',
  );
  expect((await searchIds(index, 'cancel it', { embedder, history: ['my plane leaves the airport at six'] }))[0]).toBe(
    'b-cancel',
  );

  expect(await searchIds(index, 'restaurant gratuity', { embedder })).toEqual([]);
  for (const keyId of ['k', 'l'])
    index.addFeedback({ keyId, id: 'math-multiply', query: 'tip for the waiter at dinner' });
  await index.embedFeedback(embedder);
  expect((await searchIds(index, 'restaurant gratuity', { embedder, includeWeakMatches: true }))[0]).toBe(
    'math-multiply',
  );
});

test('an external vector store ranks like the internal one, under the same filter', async () => {
  const vectors = await embedder.embedBatch(OFFICE_TOOLS.map(getPassages));
  const neighbours: NeighborSource = async (query) => [
    { id: 'gone', similarity: 1 },
    ...OFFICE_TOOLS.map(({ id }, position) => ({ id, similarity: computeDotProduct(query, vectors[position]!) })),
  ];
  const request = {
    query: 'product of two values',
    limit: 5,
    embedder,
    filter: { item: ({ name }: SearchDocument) => name !== 'add' },
  };
  const outside = await buildIndex(OFFICE_TOOLS).search({ ...request, neighbors: neighbours });
  expect(outside).toEqual(await (await buildEmbeddedIndex(OFFICE_TOOLS, embedder)).search(request));
  expect(outside.hits.map(({ id }) => id)).toEqual(['math-multiply']);
});

test('a search sees index changes made during embedding, and is unaffected by concurrent searches', async () => {
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  const request = { query: 'add numbers', limit: 5, embedder };
  const alone = await index.search(request);
  const [concurrent] = await Promise.all([
    index.search(request),
    index.search({ query: 'weather forecast', limit: 5 }),
  ]);
  expect(concurrent).toEqual(alone);

  const searching = index.search(request);
  index.delete('math-add');
  expect((await searching).hits.map(({ id }) => id)).toEqual(['math-multiply']);
});

test('an item added to a fully visible group during embedding is still filtered', async () => {
  const index = await buildEmbeddedIndex(OFFICE_TOOLS, embedder);
  const hidden = createTool('math-add_numbers', 'Add numbers');
  const filter = {
    group: () => (index.get(hidden.id) ? true : ('whole' as const)),
    item: ({ id }: SearchDocument) => id !== hidden.id,
  };
  const searching = searchIds(index, 'add up numbers', { embedder, filter });
  index.set(hidden, hidden);
  expect(await searching).toEqual(['math-add', 'math-multiply']);
});
