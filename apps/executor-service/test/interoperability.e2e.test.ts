import { json as readJson } from 'node:stream/consumers';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { createTextResult, startToolgate } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { startHttpServer } from './fixtures/hosts.ts';

const screenshotSchema = {
  type: 'object',
  properties: { type: { enum: ['png', 'jpeg'], default: 'png' }, url: { type: 'string' } },
  required: ['type', 'url'],
};
const tools = [
  { name: 'screenshot', inputSchema: screenshotSchema },
  { name: 'limited', inputSchema: { type: 'object' } },
];
let sessionCount = 0;
/** A stateful server behind cookie affinity, whose `nextCursor` never changes. */
const mcpServer = await startHttpServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = await readJson(request);
  const sendResult = (result) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (method === 'initialize') {
    response.setHeader('mcp-session-id', ++sessionCount).setHeader('set-cookie', `route=${sessionCount}; Path=/`);
    const serverInfo = { name: 'browser', version: '1' };
    return sendResult({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo });
  }
  if (request.headers.cookie !== `route=${request.headers['mcp-session-id']}`) return response.writeHead(404).end();
  if (id === undefined) return response.writeHead(202).end();
  if (method === 'tools/list') return sendResult({ tools, nextCursor: 'constant' });
  if (params.name === 'limited') return response.writeHead(429, { 'retry-after': '17' }).end();
  return sendResult(createTextResult(JSON.stringify([params.arguments, request.headers.cookie])));
});

const COMPRESSORS = { gzip: gzipSync, br: brotliCompressSync };
const httpApi = await startHttpServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const parameters = ['encoding', 'size'].map((name) => ({ name, in: 'query', schema: { type: 'string' } }));
  const document = { openapi: '3.0.0', paths: { '/text': { get: { operationId: 'text', parameters } } } };
  if (pathname === '/openapi.json') return response.end(JSON.stringify(document));
  const encoding = searchParams.get('encoding');
  const text = 'a'.repeat(Number(searchParams.get('size') ?? 3));
  response
    .writeHead(200, { 'content-type': 'text/plain', 'content-encoding': encoding })
    .end(COMPRESSORS[encoding](text));
});

const apiOrigin = new URL(httpApi.url).origin;
const gateway = await startToolgate({
  config: {
    mcp_servers: {
      browser: { url: mcpServer.url, protocol: 'legacy' },
      api: { url: apiOrigin, spec_path: `${apiOrigin}/openapi.json` },
    },
    toolgate: { limits: { result_bytes: 100_000 } },
  },
});
const createKey = () => gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['browser', 'api'] });
const key = await createKey();
const callForText = async (name, args, callerKey = key) =>
  (await gateway.callTool(callerKey, name, args)).body.content?.[0].text;
const listToolNames = async () =>
  (await gateway.get('/v1/mcp/tools', { key })).body.tools.map(({ name }) => name).sort();
afterAll(async () => {
  await gateway.stop();
  for (const server of [mcpServer, httpApi]) server.close();
});

test('a listing whose nextCursor repeats keeps its distinct tools, and is logged', async () => {
  await expect.poll(listToolNames).toEqual(['api-text', 'browser-limited', 'browser-screenshot']);
  expect(gateway.logs).toContain('nextCursor repeated');
});

test('a required property with a default may be omitted, and the arguments are sent unchanged', async () => {
  expect(JSON.parse(await callForText('browser-screenshot', { url: 'a' }))[0]).toEqual({ url: 'a' });
  expect((await gateway.callTool(key, 'browser-screenshot', {})).text).toContain("required property 'url'");
});

test('each session returns only its own cookie', async () => {
  const getCookie = async (callerKey) =>
    JSON.parse(await callForText('browser-screenshot', { url: 'a' }, callerKey))[1];
  const cookies = [await getCookie(key), await getCookie(await createKey()), await getCookie(key)];
  expect(cookies[0]).toBe(cookies[2]);
  expect(cookies[0]).not.toBe(cookies[1]);
});

test("an upstream's 429 keeps its status and Retry-After", async () => {
  const { status, headers } = await gateway.callTool(key, 'browser-limited');
  expect([status, headers.get('retry-after')]).toEqual([429, '17']);
});

test.each(Object.keys(COMPRESSORS))('a %s response is decoded within result_bytes', async (encoding) => {
  expect(await callForText('api-text', { encoding })).toBe('aaa');
  expect((await gateway.callTool(key, 'api-text', { encoding, size: '200000' })).text).toContain('result_bytes');
});

test('a null optional parameter is omitted', async () => {
  expect(await callForText('api-text', { encoding: 'gzip', size: null })).toBe('aaa');
});
