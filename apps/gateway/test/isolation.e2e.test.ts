import { once } from 'node:events';
import { request } from 'node:http';
import { MATH_TOOLS, startToolgate, startUpstreams, createTextResult } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';

const MIB = 1024 * 1024;
const upstreams = await startUpstreams({
  math: MATH_TOOLS,
  files: [{ name: 'wipe' }, { name: 'read', run: () => createTextResult('x'.repeat(7 * MIB)) }],
});
const gateway = await startToolgate({
  env: { NODE_OPTIONS: '--max-old-space-size=768' },
  config: {
    mcp_servers: upstreams.config,
    toolgate: {
      limits: { unsent_bytes: 32 * MIB, write_timeout: 2, request_buffer_bytes: 64 * MIB },
      mcp: { streams_per_key: 1 },
    },
  },
});
afterAll(async () => {
  await gateway.stop();
  await upstreams.close();
});
const permission = { mcp_servers: ['math', 'files'], mcp_tool_search_enabled: true };
const key = await gateway.createKey(permission);
const otherKey = await gateway.createKey(permission);

const CALL_PATH = '/mcp-rest/tools/call';
const createArrayText = (itemCount) => `[${'{},'.repeat(itemCount)}1e400]`;
const callMcp = async (path, params) =>
  (await gateway.post(path, { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, { key })).body.result;
const openRequest = (method, path, apiKey, headers = {}) =>
  request(gateway.url + path, { method, agent: false, headers: { authorization: `Bearer ${apiKey}`, ...headers } }).on(
    'error',
    () => undefined,
  );

async function expectOtherKeyServed() {
  expect((await gateway.callTool(otherKey, 'math-add', { a: 1, b: 2 })).body.content[0].text).toBe('3');
}

describe('request bodies', () => {
  test.each(['/mcp', CALL_PATH, '/key/generate'])('too many JSON values are rejected on %s', async (path) => {
    const { status, text } = await gateway.post(path, createArrayText(5_000_000), { key });
    expect([status, text]).toEqual([413, expect.stringContaining('toolgate.limits.json_values')]);
  });

  test('an object with too many properties is rejected', async () => {
    const body = Object.fromEntries(Array.from({ length: 20_001 }, (_, index) => [`name${index}`, {}]));
    expect((await gateway.post('/key/generate', body, { key })).text).toContain('more than 20000 properties');
  });

  test('the limit also applies to arguments that are JSON text', async () => {
    const { body } = await gateway.callTool(key, 'files-wipe', `{"a":${createArrayText(300_000)}}`);
    expect(body.content[0].text).toContain('toolgate.limits.json_values');
  });

  test('an unknown route and an oversized batch are rejected without validation', async () => {
    expect((await gateway.post('/no/such/route', '{', { key: null })).status).toBe(404);
    expect((await gateway.post('/mcp', createArrayText(50_000), { key })).body.error.message).toContain('100 messages');
  });

  test('a large body counts towards the rate limit, which applies before the parse', async () => {
    const limitedKey = await gateway.createKey(permission, { rpm_limit: 2 });
    const send = async (body) => (await gateway.post(CALL_PATH, body, { key: limitedKey })).status;
    const validBody = { name: 'math-add', arguments: { a: 1, b: 2, padding: 'x'.repeat(MIB) } };
    const malformedBody = 'x'.repeat(MIB);
    expect([await send(validBody), await send(malformedBody), await send(malformedBody)]).toEqual([200, 400, 429]);
  });

  test('a small body with many values is also subject to the rate limit before the parse', async () => {
    const limitedKey = await gateway.createKey(permission, { rpm_limit: 1 });
    const send = async (body) => (await gateway.post(CALL_PATH, body, { key: limitedKey })).status;
    expect([await send({ name: 'math-add', arguments: { a: 1, b: 2 } }), await send(createArrayText(1_000))]).toEqual([
      200, 429,
    ]);
  });

  test("stalled uploads delay only their own key's large requests, until they close", async () => {
    const stalled = Array.from({ length: 8 }, () =>
      openRequest('POST', CALL_PATH, key, { 'content-length': 15 * MIB }),
    );
    await Promise.all(stalled.map((upload) => new Promise((resolve) => upload.write('{', resolve))));
    const padded = { a: 1, b: 2, padding: 'x'.repeat(MIB) };
    const delayed = gateway.callTool(key, 'math-add', padded);
    expect((await gateway.callTool(otherKey, 'math-add', padded)).status).toBe(200);
    for (const upload of stalled) upload.destroy();
    expect((await delayed).status).toBe(200);
  });

  test.each([
    [10, 200],
    [MIB, 200],
    [17 * MIB, 413],
  ])('a chunked body with %i bytes of padding gets %i', async (paddingLength, expectedStatus) => {
    const upload = openRequest('POST', CALL_PATH, key, { connection: 'keep-alive' });
    upload.write('{"name":"math-add","arguments":{"a":1,"b":2}}');
    const [response] = await once(upload.end(' '.repeat(paddingLength)), 'response');
    upload.destroy();
    expect(response.statusCode).toBe(expectedStatus);
  });
});

test('responses that are never read are closed by the byte limit and then by the write timeout', async () => {
  const countClosed = (setting) => gateway.logs.split(`"toolgate.limits.${setting}"`).length - 1;
  const params = { name: 'files-read', arguments: {} };
  const calls = [0, 1, 2, 3, 4, 5].map((id) =>
    id % 2
      ? openRequest('POST', CALL_PATH, key).end(JSON.stringify(params))
      : openRequest('POST', '/mcp', key).end(JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params })),
  );
  await Promise.all(calls.map((call) => once(call, 'response')));
  await expectOtherKeyServed();
  expect((await gateway.callTool(otherKey, 'files-read')).body.content[0].text).toHaveLength(7 * MIB);
  await expect.poll(() => countClosed('unsent_bytes') + countClosed('write_timeout'), { timeout: 30_000 }).toBe(6);
  expect(Math.min(countClosed('unsent_bytes'), countClosed('write_timeout'))).toBeGreaterThan(0);
  for (const call of calls) call.destroy();
});

test("a child key shares its root key's stream limit", async () => {
  const childKey = (await gateway.post('/key/child', { tools: ['math-add'] }, { key })).body.key;
  const statuses = [];
  const streams = [];
  for (const apiKey of [key, childKey, otherKey]) {
    streams.push(openRequest('GET', '/mcp/sse', apiKey).end());
    statuses.push((await once(streams.at(-1), 'response'))[0].statusCode);
  }
  for (const stream of streams) stream.destroy();
  expect(statuses).toEqual([200, 429, 200]);
});

test.each([{ dry_run: true }, { parameters: { dry_run: true } }])('a call with %j does not run', async (fields) => {
  const search = await callMcp('/mcp/proxy', { name: 'search_tools', arguments: { query: 'wipe' } });
  const [{ tool_id }] = JSON.parse(search.content[0].text);
  const wrapped = { name: 'mcp_tool_call', arguments: { tool_name: 'files-wipe', ...fields } };
  const outer = { name: 'mcp_tool_call', arguments: { tool_name: 'files-wipe' }, ...fields };
  const direct = { name: 'files-wipe', ...fields };
  const results = [
    await callMcp('/mcp', wrapped),
    await callMcp('/mcp', direct),
    await callMcp('/mcp', outer),
    await callMcp('/mcp/proxy', { name: 'call_tool', arguments: { tool_id }, ...fields }),
    (await gateway.post(CALL_PATH, outer, { key })).body,
    await callMcp('/mcp/proxy', { name: 'call_tool', arguments: { tool_id, ...fields } }),
    (await gateway.post(CALL_PATH, wrapped, { key })).body,
    (await gateway.post(CALL_PATH, direct, { key })).body,
  ];
  for (const result of results) {
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('"arguments": {...}') }] });
  }
  expect(upstreams.calls.filter(({ tool }) => tool === 'wipe')).toEqual([]);
});
