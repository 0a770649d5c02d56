import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startScriptedUpstreams, createTool, type Script } from './scripted-upstreams.ts';

const FILLER_COUNT = 600;
const scripts: Record<string, Script> = {
  garage: { tools: [createTool('service', 'Repair an automobile')] },
  jobs: {
    tools: Array.from({ length: FILLER_COUNT }, (_, position) =>
      createTool(`job_${position}`, `Run batch job ${position}`),
    ),
  },
};

/** Returns a pseudo-random vector per text. Texts with "car" or "automobile" share a large component. */
function embedText(text: string) {
  const createDirection = (seed: string) => [...hash('sha512', seed, 'buffer')].map((byte) => byte - 127.5);
  const shared = /\bcar\b|automobile/.test(text) ? createDirection('vehicles') : [];
  return createDirection(text).map((value, position) => value + 3 * (shared[position] ?? 0));
}

const embedded: string[] = [];
let isUp = true;
const endpoint = createServer((request, response) => {
  void json(request).then(({ input }: any) => {
    if (request.url!.endsWith('/chat/completions')) return void response.end('{}');
    const texts: string[] = [input].flat();
    if (!isUp || texts.length > 100) return void response.writeHead(isUp ? 413 : 503).end();
    embedded.push(...texts);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ data: texts.map((text, index) => ({ index, embedding: embedText(text) })) }));
  });
});

let upstreams: Awaited<ReturnType<typeof startScriptedUpstreams>>;
let gateway: Toolgate;
let key: string;

function createConfig(mcp_tool_search: object, filter?: object) {
  const api_base = `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}/v1`;
  return {
    mcp_servers: { garage: { url: upstreams.url('garage') }, jobs: { url: upstreams.url('jobs') } },
    model_list: [{ model_name: 'embedder', litellm_params: { model: 'openai/test', api_base } }],
    litellm_settings: {
      mcp_tool_search: { embedding_model: 'embedder', ...mcp_tool_search },
      mcp_semantic_tool_filter: { enabled: true, top_k: 1, ...filter },
    },
  };
}

beforeAll(async () => {
  upstreams = await startScriptedUpstreams(scripts);
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
  gateway = await startToolgate({ config: createConfig({}), replicas: { 'catalog-service': 2 } });
  key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['garage', 'jobs'] });
});

afterAll(async () => {
  await gateway?.stop();
  await upstreams?.close();
  endpoint.close();
});

/** Repeats `request`, since each call may reach either replica. */
const repeatRequest = async <Response>(request: () => Promise<Response>) =>
  Promise.all(Array.from({ length: 12 }, request));
const getFirstHits = async (query: string) =>
  new Set(await repeatRequest(async () => (await gateway.search(key, query))[0]?.name));
const getHealthStates = async () =>
  new Set(await repeatRequest(async () => (await gateway.get('/health/search')).text));
const INDEXED = new Set(['{"ranker":"hybrid","indexing":0}']);
const listJobTexts = () => embedded.filter((text) => text.includes('Run batch job'));

test('every replica ranks by vectors, and no text is embedded twice', async () => {
  await expect.poll(async () => (await gateway.get('/v1/tools')).body.total_count).toBe(FILLER_COUNT + 1);
  await expect.poll(getHealthStates).toEqual(INDEXED);
  await expect.poll(() => getFirstHits('car')).toEqual(new Set(['garage-service']));
  expect(listJobTexts().length).toBeGreaterThanOrEqual(FILLER_COUNT);
  expect(new Set(listJobTexts()).size).toBe(listJobTexts().length);
});

test('scores are descending and at most 1, even for an exact name', async () => {
  const [exact, next] = (await gateway.search(key, 'jobs-job_7')).map(({ score }) => score);
  expect(exact).toBeLessThanOrEqual(1);
  expect(next).toBeLessThan(exact);
  expect(next).toBeGreaterThan(0);
});

test('one replica lists a server, and all serve the result', async () => {
  const before = scripts.garage!.listings!;
  await expect.poll(() => upstreams.hasSubscriber('garage')).toBe(true);
  scripts.garage!.tools!.push(createTool('wash', 'Wash the windows'));
  upstreams.notifyListChanged('garage');
  await expect.poll(() => getFirstHits('wash windows')).toEqual(new Set(['garage-wash']));
  expect(scripts.garage!.listings).toBe(before + 1);
  await gateway.request('PATCH', '/v1/tools/garage-wash', { body: { disabled: true } });
  expect(await getFirstHits('wash windows')).not.toContain('garage-wash');
});

test('a restart embeds nothing again', async () => {
  const before = listJobTexts().length;
  await gateway.restart(gateway.listMembers('catalog-service'), 'SIGKILL');
  await expect.poll(getHealthStates).toEqual(INDEXED);
  await expect.poll(() => getFirstHits('my car')).toEqual(new Set(['garage-service']));
  expect(listJobTexts()).toHaveLength(before);
});

test('while the model is down a new tool is found by keywords, and it gets its vector later', async () => {
  isUp = false;
  scripts.garage!.tools!.push(createTool('inflate', 'Inflate the tyres'));
  await gateway.post('/v1/mcp/server/garage/refresh', {});
  await expect.poll(() => getFirstHits('inflate tyres')).toEqual(new Set(['garage-inflate']));
  await expect.poll(async () => (await gateway.get('/health/search')).body).toEqual({ ranker: 'keyword', indexing: 1 });
  isUp = true;
  // A replica detects that the model has recovered when it embeds an uncached query.
  const afterNewQuery = () => getFirstHits(randomUUID()).then(getHealthStates);
  await expect.poll(afterNewQuery, { timeout: 45_000 }).toEqual(INDEXED);
});

test("the chat filter's similarity_threshold applies only to the filter", async () => {
  const tools = [{ type: 'mcp', server_url: 'litellm_proxy' }];
  const request = { model: 'embedder', messages: [{ role: 'user', content: 'car' }], tools };
  const plain = await gateway.createKey({ mcp_servers: ['garage'] });
  const counts = async () =>
    (await gateway.post('/v1/chat/completions', request, { key: plain })).headers.get('x-litellm-semantic-filter');
  await expect.poll(counts).toMatch(/^(?!1-)\d+->1$/);
  gateway.writeConfig(createConfig({}, { similarity_threshold: 0.999 }));
  await expect
    .poll(async () => new Set(await repeatRequest(counts)))
    .toEqual(new Set([expect.stringMatching(/^(\d+)->(\1|0)$/)]));
  await expect.poll(() => getFirstHits('car')).toEqual(new Set(['garage-service']));
});

test('similarity_threshold drops hits with a lower similarity', async () => {
  await expect.poll(() => getFirstHits('car')).toEqual(new Set(['garage-service']));
  gateway.writeConfig(createConfig({ similarity_threshold: 0.999 }));
  await expect.poll(() => getFirstHits('car')).toEqual(new Set([undefined]));
});
