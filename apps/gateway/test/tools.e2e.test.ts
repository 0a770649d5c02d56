import { createHash } from 'node:crypto';
import { MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { CLIENTS, connect, LEGACY, MODERN, createRpcRequest, getResultText } from './fixtures/clients.ts';

const VIRTUAL_TOOL_NAMES = ['mcp_tool_search', 'mcp_tool_call', 'agent_search', 'skill_search'];
const ADD = { tool_name: 'math-add', arguments: { a: 3, b: 4 } };

const upstreams = await startUpstreams({
  math: MATH_TOOLS,
  vault: [{ name: 'open', description: 'Open the vault' }],
  many: Array.from({ length: 120 }, (_, index) => ({ name: `widget${index}`, description: 'Polish a widget' })),
});
const forwarding = { extra_headers: ['authorization', 'cookie', 'x-litellm-api-key', 'x-api-key', 'x-team'] };
const gateway = await startToolgate({
  config: { mcp_servers: { ...upstreams.config, math: { ...upstreams.config.math, ...forwarding } } },
});
afterAll(() => Promise.all([gateway.stop(), upstreams.close()]));

const searchKey = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math'] });
const multiServerKey = await gateway.createKey({
  mcp_tool_search_enabled: true,
  mcp_servers: ['math', 'vault', 'many'],
});
const plainKey = await gateway.createKey({ mcp_servers: ['math'] });

const call = (key, name, input, overrides = {}) =>
  gateway.post('/mcp-rest/tools/call', { name, arguments: input, ...overrides }, { key });
const getHitNames = (result) => JSON.parse(getResultText(result)).map(({ name }) => name);

describe('REST', () => {
  test('a key with tool search lists exactly the four tools, however many it can access', async () => {
    const { body } = await gateway.get('/mcp-rest/tools/list', { key: multiServerKey });
    expect(body.tools.map(({ name }) => name)).toEqual(VIRTUAL_TOOL_NAMES);
    expect(body.error).toBeNull();
  });

  test('a form-encoded search returns one text block that holds the hits', async () => {
    const body = '{"name":"mcp_tool_search","arguments":{"query":"add numbers"}}';
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const reply = await gateway.post('/mcp-rest/tools/call', body, { key: searchKey, headers });
    expect(reply.body).toEqual({ content: [{ type: 'text', text: expect.any(String) }], isError: false });
    expect(getHitNames(reply.body)).toEqual(['math-add', 'math-multiply']);
  });

  test.each(['mcp_tool_search', 'agent_search', 'skill_search'])('%s gives [] for an empty query', async (tool) => {
    expect((await call(searchKey, tool, { query: '' })).body).toEqual({
      content: [{ type: 'text', text: '[]' }],
      isError: false,
    });
  });

  test('mcp_tool_call runs what was found', async () => {
    const { status, body } = await call(searchKey, 'mcp_tool_call', ADD);
    expect([status, body]).toEqual([200, { content: [{ type: 'text', text: '7' }], isError: false }]);
  });

  test('a key without tool search lists its catalog and calls it by either name', async () => {
    const { tools } = (await gateway.get('/mcp-rest/tools/list', { key: plainKey })).body;
    expect(tools).toMatchObject([
      { name: 'add', tool_name: 'math-add', mcp_info: { server_name: 'math' } },
      { name: 'multiply' },
    ]);
    const server_id = tools[0].mcp_info.server_id;
    expect(getResultText((await call(plainKey, 'add', ADD.arguments, { server_id })).body)).toBe('7');
    expect(getResultText((await call(plainKey, 'math-add', ADD.arguments)).body)).toBe('7');
  });

  test('a key with tool search still gets real tools by server, and from /v1/mcp/tools', async () => {
    const names = async (path) => (await gateway.get(path, { key: searchKey })).body.tools.map(({ name }) => name);
    expect(await names('/mcp-rest/tools/list?server_id=math')).toEqual(['add', 'multiply']);
    expect(await names('/v1/mcp/tools')).toEqual(['math-add', 'math-multiply']);
    const denied = await gateway.get('/mcp-rest/tools/list?server_id=vault', { key: searchKey });
    expect([denied.status, denied.body.detail.error]).toEqual([403, 'access_denied']);
  });

  test.each(VIRTUAL_TOOL_NAMES)('a key without tool search is denied %s', async (name) => {
    const { status, body } = await call(plainKey, name, { query: 'add' });
    const message = `${name} requires mcp_tool_search_enabled on the key`;
    expect([status, body]).toEqual([403, { detail: { error: 'forbidden', message } }]);
  });

  test.each(['vault-open', 'nowhere-open'])(
    '%s gets the same error, and is absent from search results',
    async (name) => {
      const { status, body } = await gateway.callTool(searchKey, name);
      expect([status, body]).toEqual([
        403,
        { detail: 'User not allowed to call this tool. Allowed MCP servers: [math]' },
      ]);
      expect(await gateway.search(searchKey, 'open vault')).toEqual([]);
      expect(upstreams.calls.filter(({ server }) => server === 'vault')).toEqual([]);
    },
  );

  test('a key with no servers gets an empty list that says so', async () => {
    const { body } = await gateway.get('/mcp-rest/tools/list', { key: await gateway.createKey({ mcp_servers: [] }) });
    expect(body).toMatchObject({ tools: [], error: 'unexpected_error' });
  });

  test('a call with no name says what is missing', async () => {
    const { status, body } = await gateway.post('/mcp-rest/tools/call', {}, { key: plainKey });
    expect([status, body.detail.error]).toEqual([400, 'missing_parameter']);
  });
});

describe('what models send', () => {
  test.each([
    ['3', 3],
    [null, 5],
    [0, 1],
    [-1, 1],
    [1.5, 1],
    ['abc', 5],
    ['', 5],
    [[], 5],
    [1e9, 100],
  ])('top_k of %j gives %i hits', async (top_k, count) => {
    expect(getHitNames((await call(multiServerKey, 'mcp_tool_search', { query: 'widget', top_k })).body)).toHaveLength(
      count,
    );
  });

  test('arguments may be JSON text, at either level', async () => {
    expect(getResultText((await gateway.callTool(searchKey, 'math-add', '{"a":3,"b":4}')).body)).toBe('7');
    expect(getResultText((await call(searchKey, 'mcp_tool_call', JSON.stringify(ADD))).body)).toBe('7');
  });

  test.each(['[1]', '{broken', 5])('arguments of %j are a tool error that shows the shape', async (input) => {
    const { status, body } = await gateway.callTool(searchKey, 'math-add', input);
    expect([status, body.isError]).toEqual([200, true]);
    expect(getResultText(body)).toMatch(/"a".*"b"/s);
  });

  test('a virtual tool that is called wrongly shows its own shape', async () => {
    expect(getResultText((await call(searchKey, 'mcp_tool_call', { name: 'math-add' })).body)).toContain(
      '{"tool_name"',
    );
    expect(getResultText((await call(searchKey, 'mcp_tool_search', { query: {} })).body)).toContain('{"query"');
  });

  test('the four schemas suit a strict client, and only the searches are read-only', async () => {
    const { tools } = (await gateway.get('/mcp-rest/tools/list', { key: searchKey })).body;
    for (const { inputSchema } of tools) {
      expect(Object.keys(inputSchema)).toEqual(['type', 'properties', 'required']);
      for (const { type } of Object.values<any>(inputSchema.properties))
        expect(type).toMatch(/^(string|integer|object)$/);
    }
    expect(tools[1].inputSchema.properties.arguments.additionalProperties).toBe(true);
    expect(tools.map(({ annotations }) => annotations?.readOnlyHint)).toEqual([true, undefined, true, true]);
  });
});

const ENDPOINTS = [
  ...CLIENTS.flatMap((kind) => [
    [kind, '/mcp'],
    [kind, '/mcp/'],
  ]),
  ['sse', '/mcp/sse'],
];

describe.each(ENDPOINTS)('the %s client at %s', (kind, path) => {
  test('searches, then calls', async () => {
    const mcp = await connect(kind, gateway.url + path, searchKey);
    expect(mcp.client.getInstructions()).toMatch(/mcp_tool_search.*mcp_tool_call/);
    const { tools } = await mcp.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(VIRTUAL_TOOL_NAMES);
    expect(tools[0].description).toContain('math');
    expect(tools[0].description).not.toContain('vault');
    expect(getHitNames(await mcp.call('mcp_tool_search', { query: 'add numbers' }))).toEqual([
      'math-add',
      'math-multiply',
    ]);
    expect(getResultText(await mcp.call('mcp_tool_call', ADD))).toBe('7');
    const denied = await mcp.call('mcp_tool_call', { tool_name: 'vault-open' });
    expect(denied.isError).toBe(true);
    expect(getResultText(denied)).toBe('Error: User not allowed to call this tool. Allowed MCP servers: [math]');
  });

  test('sees the catalog of a key without tool search, and is denied the four tools', async () => {
    const mcp = await connect(kind, gateway.url + path, plainKey);
    expect(mcp.client.getInstructions()).toBeUndefined();
    expect(await mcp.names()).toEqual(['math-add', 'math-multiply']);
    expect(getResultText(await mcp.call('math-multiply', { a: 3, b: 4 }))).toBe('12');
    const rejected = await mcp.call('mcp_tool_search', { query: 'add' });
    expect(rejected.isError).toBe(true);
    expect(getResultText(rejected)).toBe('Tool mcp_tool_search requires mcp_tool_search_enabled on the key');
  });
});

describe('scopes', () => {
  test.each([
    ['/mcp/vault', {}],
    ['/vault/mcp', {}],
    ['/mcp/VAULT,unknown', {}],
    ['/mcp', { 'x-mcp-servers': 'vault, unknown' }],
    ['/mcp/vault', { 'x-mcp-servers': 'math' }],
  ])('%s with %j narrows search and call', async (path, headers) => {
    const mcp = await connect('2.x, 2026', gateway.url + path, multiServerKey, { headers });
    expect(await mcp.names()).toEqual(VIRTUAL_TOOL_NAMES);
    expect(getHitNames(await mcp.call('mcp_tool_search', { query: 'add numbers open vault' }))).toEqual(['vault-open']);
    expect((await mcp.call('mcp_tool_call', ADD)).isError).toBe(true);
  });

  test('a scope never widens a key', async () => {
    const { body, headers } = createRpcRequest(LEGACY, 'initialize', {});
    const reply = await gateway.post('/mcp/vault', body, { key: searchKey, headers });
    const error = 'The key is not allowed to access the requested MCP servers: vault';
    expect([reply.status, reply.body]).toEqual([403, { detail: { error } }]);
  });
});

test.each([
  ['/mcp', '{"jsonrpc":'],
  ['/mcp', ''],
  ['/mcp/math', '{'],
  ['/math/mcp', '{'],
  ['/mcp/proxy', '{'],
  ['/mcp/sse/messages', '{'],
])("%s responds to %j with JSON-RPC's parse error", async (path, text) => {
  const { status, body } = await gateway.post(path, text, { key: plainKey });
  expect([status, body]).toMatchObject([400, { jsonrpc: '2.0', id: null, error: { code: -32700 } }]);
});

describe.each([LEGACY, MODERN])('plain HTTP in %s', (protocolVersion) => {
  const { body, headers } = createRpcRequest(protocolVersion, 'tools/call', { name: 'mcp_tool_call', arguments: ADD });

  test.each(['application/json', '*/*', ''])('Accept of %j gets JSON, with no initialize', async (accept) => {
    const form = { ...headers, accept, 'content-type': 'application/x-www-form-urlencoded' };
    expect(getResultText((await gateway.post('/mcp', body, { key: searchKey, headers: form })).body.result)).toBe('7');
    const list = createRpcRequest(protocolVersion, 'tools/list');
    const listed = await gateway.post('/mcp', list.body, {
      key: searchKey,
      headers: { ...form, ...list.headers, accept },
    });
    expect(listed.body.result.tools).toHaveLength(4);
  });

  test('a missing key is a 401', async () => {
    const reply = await gateway.post('/mcp', body, { key: null, headers });
    expect([reply.status, reply.body.detail]).toEqual([401, expect.stringContaining('No api key')]);
  });

  test('the upstream sees chosen headers, but never the key or a cookie', async () => {
    const sent = { ...headers, 'x-api-key': searchKey, cookie: 'sid=1', 'x-team': 'blue' };
    await gateway.post('/mcp', body, { key: searchKey, headers: sent });
    const seen = upstreams.calls.at(-1)!.headers;
    expect(seen['x-team']).toBe('blue');
    expect(seen.cookie).toBeUndefined();
    expect(JSON.stringify(seen)).not.toContain(searchKey);
  });

  test('an unknown cursor is rejected', async () => {
    const list = createRpcRequest(protocolVersion, 'tools/list', { cursor: 'made-up' });
    expect((await gateway.post('/mcp', list.body, { key: plainKey, headers: list.headers })).body.error.code).toBe(
      -32602,
    );
  });
});

test('/mcp/proxy searches, describes and calls by tool_id, for any key', async () => {
  const mcp = await connect('1.x', `${gateway.url}/mcp/proxy`, plainKey);
  expect(await mcp.names()).toEqual(['search_tools', 'get_tool_schema', 'call_tool']);
  const [{ tool_id, name }] = JSON.parse(getResultText(await mcp.call('search_tools', { query: 'add numbers' })));
  const idOf = async (server, tool) => {
    const { tools } = (await gateway.get(`/mcp-rest/tools/list?server_id=${server}`)).body;
    return createHash('sha256').update(`${tools[0].mcp_info.server_id}\0${tool}`).digest('hex').slice(0, 32);
  };
  expect([name, tool_id]).toEqual(['math-add', await idOf('math', 'add')]);
  expect(JSON.parse(getResultText(await mcp.call('get_tool_schema', { tool_id }))).inputSchema.required).toEqual([
    'a',
    'b',
  ]);
  expect(getResultText(await mcp.call('call_tool', { tool_id, arguments: { a: 3, b: 4 } }))).toBe('7');
  const foreign = await mcp.call('call_tool', { tool_id: await idOf('vault', 'open') });
  expect(getResultText(foreign)).toContain('Unknown or unauthorized tool_id');
});
