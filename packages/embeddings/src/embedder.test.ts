import { expect, test } from 'vitest';
import { Embedder } from './embedder.ts';

test("one root key's backlog neither rejects nor precedes another key's query", async () => {
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const started: string[] = [];
  const model = {
    load: async () => ({}),
    async embedQueries(texts: string[]) {
      started.push(...texts);
      await released;
      return texts.map(() => Float32Array.of(1));
    },
  };
  const embedder = new Embedder('test', model as any, { info() {} } as any);
  await embedder.waitUntilLoaded();
  const backlog = Array.from({ length: 300 }, (_, index) => embedder.forRootKey('a').embedQueries([`a${index}`]));
  const other = embedder.forRootKey('b').embedQueries(['b']);
  release();
  expect(await other).toHaveLength(1);
  expect((await Promise.all(backlog)).filter(Boolean)).toHaveLength(256);
  expect(started.indexOf('b')).toBe(16);
});
