import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openEmbedder } from '../index.ts';
import {
  DEFAULT_MODEL_DIRECTORY,
  logger,
  openTestEmbedder,
  createSettings,
  computeSimilarity,
  createEmbeddingsConfig,
  embedQuery,
} from '../../test/embedder-fixtures.ts';

test('the default model ranks by semantic similarity and is detected as English-only', async () => {
  const embedder = openTestEmbedder({});
  const query = await embedQuery(embedder, 'will it rain tomorrow');
  const [weather, mail] = await embedder.embedBatch([
    ['Gives the weather forecast'],
    ['Sends mail '.repeat(9_000) + '\ud800'],
  ]);
  expect(computeSimilarity(query, weather!)).toBeGreaterThan(computeSimilarity(query, mail!) + 0.25);
  expect(computeSimilarity(query, query)).toBeCloseTo(1);
  expect(embedder).toMatchObject({ status: { state: 'ready' }, multilingual: false });
  expect(openTestEmbedder({})).toBe(embedder);
});

test('a query has priority over a running batch', async () => {
  const embedder = openTestEmbedder({});
  await embedder.waitUntilLoaded();
  const batch = embedder.embedBatch(Array.from({ length: 32 }, () => Array(2).fill('a long description '.repeat(50))));
  expect(await Promise.race([batch.then(() => 'batch'), embedQuery(embedder, 'now').then(() => 'query')])).toBe(
    'query',
  );
});

test('an interrupted download leaves no partial file, is reported, and is retried with progress logs', async () => {
  await openTestEmbedder({}).waitUntilLoaded();
  let shouldDisconnect = true;
  const hub = createServer((request, response) => {
    const file = join(DEFAULT_MODEL_DIRECTORY, request.url!.replace('/a/b/resolve/main', ''));
    if (!existsSync(file)) return void response.writeHead(404).end();
    response.writeHead(200, { 'content-length': statSync(file).size });
    if (shouldDisconnect && file.endsWith('.onnx')) response.write('half', () => response.destroy());
    else createReadStream(file).pipe(response);
  }).listen(0, '127.0.0.1');
  await once(hub, 'listening');
  const cache = await mkdtemp(join(tmpdir(), 'toolgate-models-'));
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${(hub.address() as AddressInfo).port}`);
  vi.stubEnv('HF_TOKEN', '');
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    hub.close();
    await rm(cache, { recursive: true });
  });
  const log = { info: vi.fn<() => void>(), warn: vi.fn<() => void>() };

  const embedder = openTestEmbedder(
    createEmbeddingsConfig({ model: 'a/b', cache_dir: cache }),
    undefined,
    log as never,
  );
  await expect.poll(() => embedder.status.state, { timeout: 30_000 }).toBe('failed');
  expect(log.warn).toHaveBeenCalledWith(expect.stringContaining('so search ranks by keywords'));
  expect(await embedder.embedQueries(['anything'])).toBeUndefined();
  shouldDisconnect = false;
  expect(await embedQuery(embedder, 'anything')).toHaveLength(384);
  expect(log.info).toHaveBeenCalledWith('Downloading a/b: 50% of 23 MB');
  expect(await readdir(join(cache, 'a/b/onnx'))).toEqual(['model_quantized.onnx']);
});

test('reports a directory that contains no model', async () => {
  const embedder = openTestEmbedder(createEmbeddingsConfig({ model: './nowhere' }));
  await expect.poll(() => embedder.status.problem, { timeout: 30_000 }).toMatch(/nowhere has no model.onnx/);
});

test('none disables embeddings, and an unknown model name is rejected', () => {
  expect(openEmbedder(createSettings(createEmbeddingsConfig({ model: 'none' })), undefined, logger)).toBeUndefined();
  expect(() => openEmbedder(createSettings({}), 'embeder', logger)).toThrow(
    /"embeder" is not a model_name in model_list/,
  );
});
