import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { BackgroundIndexer, createEmbeddingText, type EmbeddingText, type VectorStore } from '../index.ts';
import { logger, openTestEmbedder } from '../../test/embedder-fixtures.ts';

/** An embeddings endpoint that maps `text 7` to the direction (7, 1) and returns rows in reverse order. */
async function startEndpoint({ mostInputs: maxInputCount = 100, longestInput: maxInputLength = Infinity } = {}) {
  const state = { embedded: [] as string[], requests: [] as any[], downAfter: Infinity, reply: '' };
  const server = createServer((request, response) => {
    void json(request).then((body: any) => {
      const input: string[] = body.input;
      state.requests.push({ url: request.url, headers: request.headers, model: body.model });
      if (state.reply) return response.end(state.reply);
      if (state.embedded.length >= state.downAfter) return response.writeHead(503).end('bad key sk-marker');
      if (input.length > maxInputCount || input.some((text) => text.length > maxInputLength))
        return response.writeHead(413).end();
      state.embedded.push(...input);
      const data = input.map((text, index) => ({ index, embedding: [Number(/\d+/.exec(text)), 1] }));
      return response.end(JSON.stringify({ data: data.reverse() }));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const connect = (params: object = {}) => {
    const litellm_params = { model: 'openai/small', api_base: `${base}/v1/`, api_key: 'sk-marker', ...params };
    return openTestEmbedder(
      { model_list: [{ model_name: 'e', litellm_params }], toolgate: { embeddings: { batch_size: 256 } } },
      'e',
    );
  };
  return { state, base, connect };
}

function createMemoryStore(texts: EmbeddingText[]) {
  const vectors = new Map<string, Float32Array>();
  const store: VectorStore = {
    listMissing: async (space, limit) => texts.filter(({ hash }) => !vectors.has(space + hash)).slice(0, limit),
    save: async (space, embedded) => embedded.forEach(({ hash, vector }) => vectors.set(space + hash, vector)),
  };
  return { store, vectors };
}

function startIndexer(...args: [embedder: ReturnType<typeof openTestEmbedder>, store: VectorStore]) {
  const indexer = new BackgroundIndexer(...args, logger);
  onTestFinished(() => indexer.stop());
  indexer.wake();
  return indexer;
}

const createNumberedTexts = (count: number) =>
  Array.from({ length: count }, (_, n) => createEmbeddingText([`text ${n}`]));
const POLL_OPTIONS = { timeout: 30_000 };

test('3,000 texts are each embedded once, through a batch limit, an outage and a failed save', async () => {
  const { state, connect } = await startEndpoint();
  const texts = createNumberedTexts(3_000);
  const { store, vectors } = createMemoryStore([texts[0]!, ...texts]);
  const embedder = connect();
  let saves = 0;
  state.downAfter = 1_000;
  startIndexer(embedder, {
    ...store,
    save: (...args) => (++saves === 2 ? Promise.reject(new Error('full')) : store.save(...args)),
  });

  await expect
    .poll(() => embedder.status, POLL_OPTIONS)
    .toEqual({ state: 'failed', problem: 'The endpoint returned HTTP 503' });
  expect(await embedder.embedQueries(['query 1'])).toBeUndefined();
  state.downAfter = Infinity;
  await expect.poll(() => vectors.size, POLL_OPTIONS).toBe(3_000);

  expect(state.embedded.toSorted()).toEqual(texts.map(({ passages }) => passages[0]!).sort());
  const [x, y] = vectors.get(embedder.space + texts[1_234]!.hash)!;
  expect(x! / y!).toBeCloseTo(1_234, 2);
  expect(embedder.status.state).toBe('ready');
});

test('one text that is too long is truncated and does not block the others', async () => {
  const { connect } = await startEndpoint({ longestInput: 600 });
  const { store, vectors } = createMemoryStore([
    createEmbeddingText(['long '.repeat(900)]),
    ...createNumberedTexts(20),
  ]);
  startIndexer(connect(), store);
  await expect.poll(() => vectors.size, POLL_OPTIONS).toBe(21);
});

test('another model has another space, and a later text is embedded on the next wake', async () => {
  const { connect } = await startEndpoint();
  const texts = createNumberedTexts(2);
  const { store, vectors } = createMemoryStore(texts);
  startIndexer(connect(), store);
  const indexer = startIndexer(connect({ model: 'openai/large' }), store);
  await expect.poll(() => vectors.size, POLL_OPTIONS).toBe(4);
  texts.push(createEmbeddingText(['text 9']));
  indexer.wake();
  await expect.poll(() => vectors.size, POLL_OPTIONS).toBe(5);
});

test('an oversized query does not disable the model', async () => {
  const embedder = (await startEndpoint({ longestInput: 10 })).connect();
  await embedder.waitUntilLoaded();
  expect(await embedder.embedQueries(['far too long a query'])).toBeUndefined();
  expect(await embedder.embedQueries(['short'])).toHaveLength(1);
});

test('query vectors are cached', async () => {
  const { state, connect } = await startEndpoint();
  const embedder = connect();
  await embedder.waitUntilLoaded();
  const [first] = (await embedder.embedQueries(['query 1']))!;
  expect(await embedder.embedQueries(['query 0', 'query 1'])).toEqual([Float32Array.of(0, 1), first]);
  expect(state.embedded).toEqual(['query 1', 'query 0']);
});

test('uses the URL, model name and headers of each provider', async () => {
  const { state, base, connect } = await startEndpoint();
  for (const params of [
    {},
    { model: 'azure/mine', api_base: base, api_version: '1' },
    { model: 'ollama/a/b', api_base: base },
  ]) {
    await connect(params).embedBatch([['text']]);
  }
  expect(state.requests).toMatchObject([
    { url: '/v1/embeddings', model: 'small', headers: { authorization: 'Bearer sk-marker' } },
    { url: '/openai/deployments/mine/embeddings?api-version=1', headers: { 'api-key': 'sk-marker' } },
    { url: '/v1/embeddings', model: 'a/b' },
  ]);
});

test.each(['<html>', '{"data":[]}', '{"data":[{"embedding":[null]}]}'])(
  'the response %s is a failure',
  async (reply) => {
    const { state, connect } = await startEndpoint();
    state.reply = reply;
    await expect(connect().embedBatch([['text']])).rejects.toThrow('did not return a vector for each text');
  },
);
