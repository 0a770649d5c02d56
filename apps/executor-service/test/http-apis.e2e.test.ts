import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { parseJson } from '@toolgate/json';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startHttpServer } from './fixtures/hosts.ts';

const FILE = join(import.meta.dirname, 'fixtures/shop.yaml');
const SECRET = 'shop-secret-key';
const STOCK = {
  name: 'stock',
  description: 'Count the units of a product that are in the warehouse',
  method: 'GET',
  path: '/stock/{sku}',
  input_schema: {
    type: 'object',
    properties: { sku: { type: 'string' }, site: { type: 'string' } },
    required: ['sku'],
  },
};

const seen: any[] = [];
const seenElsewhere: any[] = [];
let documentIsUp = true;
let tokens = 0;
let api, elsewhere, gateway: Toolgate, key: string, owner: string, member: string;

async function serve(request, response) {
  const { method, url, headers } = request;
  if (url === '/shop.yaml') return documentIsUp ? response.end(readFileSync(FILE)) : response.writeHead(503).end();
  if (url === '/large.yaml') return response.end(Buffer.alloc(200_000));
  if (url === '/query.yaml')
    return response.end(readFileSync(FILE, 'utf8').replace('in: header, name: X-Shop-Key', 'in: query, name: key'));
  if (url === '/token') return response.end(JSON.stringify({ access_token: `token-${++tokens}` }));
  if (headers.authorization === 'Bearer token-1') return response.writeHead(401).end();
  seen.push({ method, url, headers, body: await buffer(request) });
  const sendResponse = (status, type, body) => response.writeHead(status, { 'content-type': type }).end(body);
  if (url.endsWith('/missing')) return sendResponse(404, 'text/plain', `No such order for ${headers['x-shop-key']}`);
  if (url.endsWith('/echo')) return sendResponse(200, 'text/plain', `next: ?key=${headers['x-shop-key']}`);
  if (url.endsWith('/picture')) return sendResponse(200, 'image/png', Buffer.from([137, 80, 0]));
  if (url.endsWith('/archive')) return sendResponse(200, 'application/zip', Buffer.from([80, 75, 255]));
  if (url.endsWith('/latin')) return sendResponse(200, 'text/plain; charset=iso-8859-1', Buffer.from('café', 'latin1'));
  if (url.endsWith('/moved')) return response.writeHead(302, { location: '/v1/orders/1' }).end();
  if (url.endsWith('/abroad')) return response.writeHead(302, { location: elsewhere.url }).end();
  return method === 'DELETE'
    ? response.writeHead(204).end()
    : sendResponse(200, 'application/json', '{"id":9007199254740993}');
}

beforeAll(async () => {
  api = await startHttpServer(serve);
  elsewhere = await startHttpServer((request, response) => response.end(String(seenElsewhere.push(request.headers))));
  const { origin } = new URL(api.url);
  const auth = { auth_type: 'api_key', auth_value: SECRET, static_headers: { 'X-Tenant': 'ours' } };
  const mcp_servers = {
    shop: { url: `${origin}/v1`, spec_path: FILE, ...auth },
    owned: {
      spec_path: `${origin}/shop.yaml`,
      url: `${origin}/v1`,
      owner_team: 'red',
      disallowed_tools: ['cancelorder'],
    },
    depot: { url: `${origin}/depot`, http_api: true, owner_team: 'red', ...auth },
    pinned: { url: `${origin}/pinned`, http_api: true, owner_team: 'red', pin_tools: true },
  };
  gateway = await startToolgate({ config: { mcp_servers, toolgate: { http_apis: { document_bytes: 100_000 } } } });
  key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: Object.keys(mcp_servers) });
  const user = async (user_id) => (await gateway.post('/user/new', { user_id, user_role: 'internal_user' })).body.key;
  [owner, member] = [await user('owner'), await user('member')];
  const members_with_roles = [
    { user_id: 'owner', role: 'admin' },
    { user_id: 'member', role: 'user' },
  ];
  await gateway.post('/team/new', { team_id: 'red', members_with_roles });
  await vi.waitUntil(async () => (await gateway.get('/v1/tools')).body.tools.length === 10, {
    timeout: 60_000,
    interval: 200,
  });
});

afterAll(async () => {
  await gateway?.stop();
  api?.close();
  elsewhere?.close();
});

const call = async (name, args = {}, as = key) => (await gateway.callTool(as, name, args)).body;
const order = (id) => call('shop-getorder', { id });
const tools = (method, path, body?, as = owner) => gateway.request(method, `/v1/mcp/server/${path}`, { key: as, body });

describe('a document', () => {
  test('is searched and called, with long numbers exact both ways', async () => {
    const [hit] = await gateway.search(key, 'shop place an order');
    expect(hit.name).toBe('shop-orders_create');
    const body = '{"item":"tea","customer":9007199254740993}';
    expect((await call(hit.name, { body: parseJson(body) })).content).toEqual([
      { type: 'text', text: '{"id":9007199254740993}' },
    ]);
    const headers = { 'x-shop-key': SECRET, 'x-tenant': 'ours', 'content-type': 'application/json' };
    expect(seen.at(-1)).toMatchObject({ method: 'POST', url: '/v1/orders', headers, body: Buffer.from(body) });
    expect(seen.at(-1).headers.authorization).toBeUndefined();
  });

  test('serves the official client, binary responses included, and shows it no binding', async () => {
    const plain = await gateway.createKey({ mcp_servers: ['shop'] });
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${plain}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit }));
    const listed = (await client.listTools()).tools;
    expect(listed).toHaveLength(5);
    expect(JSON.stringify(listed)).not.toContain('toolgate/http');
    const content = async (id) => (await client.callTool({ name: 'shop-getorder', arguments: { id } })).content;
    expect(await content('picture')).toEqual([{ type: 'image', mimeType: 'image/png', data: 'iVAA' }]);
    expect(await content('archive')).toMatchObject([{ resource: { mimeType: 'application/zip', blob: 'UEv/' } }]);
    expect(await content('latin')).toEqual([{ type: 'text', text: 'café' }]);
    await client.close();
  });

  test('uploads a file', async () => {
    await call('shop-uploadreceipt', { body: { note: 'lunch', scan: { filename: 'a.png', base64: 'AP8=' } } });
    const { headers, body } = seen.at(-1);
    const form = await new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData();
    const scan = form.get('scan') as File;
    expect([form.get('note'), scan.name, scan.type, [...(await scan.bytes())]]).toEqual([
      'lunch',
      'a.png',
      'image/png',
      [0, 255],
    ]);
  });

  test("gives the API's error to the model, with the credential redacted", async () => {
    const text = 'HTTP 404 Not Found\n\nNo such order for [redacted]';
    expect(await order('missing')).toMatchObject({ isError: true, content: [{ text }] });
    expect((await call('shop-cancelorder', { id: 1 })).content[0].text).toBe('HTTP 204 No Content');
  });

  test('follows a redirect on its own origin, and only reports one to another', async () => {
    expect((await order('moved')).content[0].text).toContain('9007199254740993');
    expect((await order('abroad')).content[0].text).toBe(`HTTP 302 Found\nlocation: ${elsewhere.url}`);
    expect(seenElsewhere).toEqual([]);
  });

  test('sends nothing for a call that the access rule or path validation rejects, and records it', async () => {
    const reader = await gateway.createKey(
      { mcp_tool_search_enabled: true, mcp_servers: ['shop'] },
      { read_only: true },
    );
    expect((await call('shop-getorder', { id: 1 }, reader)).isError).toBe(false);
    const count = seen.length;
    expect(JSON.stringify(await call('shop-cancelorder', { id: 1 }, reader))).toContain('read-only');
    expect(JSON.stringify(await order('../admin'))).toContain('is a path parameter');
    expect(seen).toHaveLength(count);
    await expect
      .poll(async () => (await gateway.get('/audit/calls')).text, { timeout: 20_000 })
      .toContain('invalid_arguments');
  });

  test('redacts the key in a response that echoes it', async () => {
    expect((await order('echo')).content).toEqual([{ type: 'text', text: 'next: ?key=[redacted]' }]);
  });

  test('sends an API key in the query where the document specifies, and refreshes a rejected OAuth token', async () => {
    const { origin } = new URL(api.url);
    const servers = {
      keyed: { auth_type: 'api_key', auth_value: 'a&b' },
      oauth: { auth_type: 'oauth2', client_id: 'id', client_secret: SECRET, token_url: `${origin}/token` },
    };
    const both = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: Object.keys(servers) });
    for (const [server_name, auth] of Object.entries(servers)) {
      await gateway.post('/v1/mcp/server', { server_name, spec_path: `${origin}/query.yaml`, ...auth });
      await expect
        .poll(async () => (await gateway.get(`/v1/mcp/server/${server_name}`)).body.tool_count, { timeout: 30_000 })
        .toBe(5);
      await call(`${server_name}-getorder`, { id: 1 }, both);
    }
    expect(seen.slice(-2)).toMatchObject([
      { url: '/v1/orders/1?key=a%26b' },
      { headers: { authorization: 'Bearer token-2' } },
    ]);
  });

  test('comes by API from a URL within the size limit, and never from a file', async () => {
    const { origin } = new URL(api.url);
    const add = (server_name, spec_path) =>
      gateway.post('/v1/mcp/server', { server_name, spec_path, transport: 'sse' });
    expect((await add('from_file', FILE)).status).toBe(403);
    expect((await gateway.post('/v1/mcp/server/test', { spec_path: FILE })).status).toBe(403);
    expect((await gateway.post('/v1/mcp/server/import', { mcpServers: { a: { spec_path: FILE } } })).status).toBe(403);
    expect((await gateway.post('/v1/mcp/server/test', { spec_path: `${origin}/large.yaml` })).body.error).toContain(
      'document_bytes',
    );
    await add('added', `${origin}/shop.yaml`);
    await expect
      .poll(async () => (await gateway.get('/v1/mcp/server/added')).body.tool_count, { timeout: 30_000 })
      .toBe(5);
    await call(
      'added-getorder',
      { id: 7 },
      await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['added'] }),
    );
    expect(seen.at(-1).url).toBe('/v1/orders/7');
  });
});

describe('the owner team', () => {
  test('registers, changes and deletes a tool, each effective for the next request', async () => {
    expect((await tools('POST', 'depot/tools', STOCK)).status).toBe(201);
    expect((await gateway.search(key, 'units in the warehouse'))[0].name).toBe('depot-stock');
    await call('depot-stock', { sku: 'a 1', site: 'x&y' });
    expect(seen.at(-1)).toMatchObject({
      url: '/depot/stock/a%201?site=x%26y',
      headers: { authorization: `ApiKey ${SECRET}` },
    });

    const [read] = (await tools('GET', 'depot/tools')).body;
    expect((await tools('PUT', 'depot/tools/stock', { ...read, method: 'POST', query: [] })).status).toBe(200);
    await gateway.post('/v1/mcp/server/depot/refresh', {});
    await call('depot-stock', { sku: 'a', site: 'x' });
    expect(seen.at(-1)).toMatchObject({ method: 'POST', url: '/depot/stock/a', body: Buffer.from('{"site":"x"}') });

    expect((await tools('DELETE', 'depot/tools/stock')).status).toBe(200);
    const count = seen.length;
    await call('depot-stock', { sku: 'a' });
    expect(seen).toHaveLength(count);
    const { text } = await gateway.get('/audit');
    for (const action of ['register', 'replace', 'delete']) expect(text).toContain(`tool.${action}`);
  });

  test("keeps its tools beside the document's, whether or not that can be read", async () => {
    documentIsUp = false;
    await gateway.post('/v1/mcp/server/owned/refresh', {});
    await tools('POST', 'owned/tools', STOCK);
    for (const [name, args] of Object.entries({ stock: { sku: 'a' }, getorder: { id: 1 } })) {
      expect((await call(`owned-${name}`, args)).isError).toBe(false);
    }
    documentIsUp = true;
    await tools('POST', 'owned/tools', { ...STOCK, name: 'spare' });
    await tools('DELETE', 'owned/tools/spare');
    expect((await gateway.post('/v1/mcp/server/owned/refresh', {})).body.tool_count).toBe(6);
  });

  test.each([
    [{ name: 'getorder' }, 'already has an operation in its OpenAPI document'],
    [{ name: 'stock' }, 'already has a registered tool'],
    [{ input_schema: { type: 'object', properties: { sku: { type: 'text' } } } }, 'properties/sku/type'],
    [{ input_schema: { type: 'object', $ref: '#/nowhere' } }, "can't resolve reference"],
    [{ path: '/stock/{other}' }, "'other' is not among the properties"],
    [{ path: 'https://other.test/x' }, "under the server's url"],
    [{ path: '/%2e%2e/admin' }, 'no . or .. segment'],
    [{ headers: ['Authorization'] }, 'cannot set this header'],
    [{ method: 'DELETE', path: '/Orders/{sku}/' }, 'restricted owned-cancelorder'],
  ])('rejects %j with the cause', async (fields, cause) => {
    const reply = await tools('POST', 'owned/tools', { ...STOCK, name: 'new', ...fields });
    expect(reply.status).toBeGreaterThanOrEqual(400);
    expect(reply.body.detail.error ?? reply.text).toContain(cause);
  });

  test('describes its tools, but lifts no restriction', async () => {
    const patch = (body, as = owner, tool = 'owned-getorder') =>
      gateway.request('PATCH', `/v1/tools/${tool}`, { key: as, body });
    expect((await patch({ description: 'Track a parcel' })).status).toBe(200);
    expect((await gateway.search(key, 'track a parcel'))[0].name).toBe('owned-getorder');
    for (const body of [{ disabled: false }, { required_scopes: null }, { read_only: true }, { boost: 10 }]) {
      expect((await patch(body)).status).toBe(403);
    }
    const outsiders = [
      await patch({ tags: [] }, member),
      await patch({ tags: [] }, owner, 'shop-getorder'),
      await patch({ tags: [] }, owner, 'no-such'),
    ];
    expect(outsiders.map(({ status, text }) => [status, text])).toEqual(
      Array.from({ length: 3 }, () => [401, outsiders[0].text]),
    );
    expect((await tools('POST', 'depot/tools', STOCK, member)).status).toBe(403);
    expect((await tools('POST', 'shop/tools', STOCK)).status).toBe(403);
  });

  test('waits for approval on a pinned server, also when only the path changes', async () => {
    expect((await tools('POST', 'pinned/tools', STOCK)).body.pending).toBe(true);
    await gateway.post('/v1/tools/pinned-stock/approve', {});
    expect((await call('pinned-stock', { sku: 'a' })).isError).toBe(false);
    expect((await tools('PUT', 'pinned/tools/stock', { ...STOCK, path: '/other/{sku}' })).body.pending).toBe(true);
    const count = seen.length;
    await call('pinned-stock', { sku: 'a' });
    expect(seen).toHaveLength(count);
  });
});
