import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { IdentityProvider, startPersonalUpstream, startToolgate } from '@toolgate/testkit';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';

const provider = await IdentityProvider.start();
const upstream = await startPersonalUpstream(provider);
const personal = { url: upstream.url, auth_type: 'oauth2', oauth2_flow: 'authorization_code' };
const client = { client_id: 'gate', client_secret: 'a-registered-secret' };
const basicClient = { ...client, client_id: 'basic', token_endpoint_auth_method: 'client_secret_basic' };
const endpoints = { authorization_url: `${provider.url}/auth`, token_url: `${provider.url}/token` };
const mcp_servers = {
  notes: personal,
  diary: { ...personal, ...client, ...endpoints, scopes: ['notes'] },
  secret: personal,
  basic: { ...personal, ...basicClient, ...endpoints, scopes: ['notes'] },
  google: {
    ...personal,
    ...client,
    ...endpoints,
    authorization_url: 'https://accounts.google.com/o/oauth2/v2/auth',
    scopes: ['offline_access'],
    authorization_params: { hd: 'example.com', state: 'fixed' },
  },
};
const gateway = await startToolgate({
  config: { mcp_servers },
  env: { TOOLGATE_SECRET: 'first' },
  replicas: { 'key-service': 2, 'executor-service': 2 },
});
afterAll(() => Promise.all([gateway.stop(), upstream.close(), provider.close()]));
afterEach(() => void Object.assign(provider, { isDown: false, latencyMs: 0, tokenSeconds: 3_600 }));

const createKey = (user_id, servers = ['notes', 'diary']) =>
  gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: servers }, { user_id });
const start = (key, body = {}) => gateway.post('/v1/connections/start', { server_id: 'notes', ...body }, { key });
const finish = (key, callback) => gateway.post('/v1/connections/finish', callback, { key });
const listConnected = async (key) =>
  (await gateway.get('/v1/connections', { key })).body
    .filter((each) => each.connected_at)
    .map((each) => each.server_name);

async function call(key, server = 'notes') {
  const { status, body, headers } = await gateway.callTool(key, `${server}-whoami`);
  return status === 200 ? body.content[0].text : `${status} ${headers.get('x-toolgate-error')}`;
}

async function authorize(key, login, server_id = 'notes') {
  const started = await start(key, { server_id });
  expect(started.text).toContain('authorization_url');
  return { flow: started.body.flow, query: (await provider.logIn(started.body.authorization_url, login)).search };
}

async function connect(user, server = 'notes', key?) {
  key ??= await createKey(user);
  expect((await finish(key, await authorize(key, `${user}-upstream`, server))).body).toMatchObject({
    server_name: server,
  });
  return key;
}

const object_permission = { mcp_tool_search_enabled: true, mcp_servers: ['notes'] };
async function requestSecret(route, body, key) {
  const reply = await gateway.post(route, body, { key });
  expect(reply.text).toContain('"sk-');
  return reply.body.key;
}
const generateKey = (key) => requestSecret('/key/generate', { object_permission, team_id: 'writers' }, key);
const regenerateKey = (key, callingKey) => requestSecret('/key/regenerate', { key }, callingKey);

const NOT_CONNECTED = '403 account_not_connected';

test('a client that is registered with client_secret_basic connects', async () => {
  const key = await connect('basic-user', 'basic', await createKey('basic-user', ['basic']));
  expect(await call(key, 'basic')).toBe('basic-user-upstream');
});

test("an authorization URL has Google's and the admin's parameters, and no forced prompt", async () => {
  const { body } = await start(await createKey('google-user', ['google']), { server_id: 'google' });
  const { searchParams } = new URL(body.authorization_url);
  expect(['access_type', 'hd', 'prompt'].map((name) => searchParams.get(name))).toEqual([
    'offline',
    'example.com',
    null,
  ]);
  expect(searchParams.get('state')).not.toBe('fixed');
});

beforeAll(async () => {
  const redirect_uris = [`${gateway.url}/ui/connections`];
  await provider.setClients([
    { ...client, redirect_uris, token_endpoint_auth_method: 'client_secret_post' },
    { ...basicClient, redirect_uris },
  ]);
  gateway.writeConfig({ mcp_servers, toolgate: { public_url: gateway.url } });
  await Promise.all(gateway.members.map(({ process }) => process.waitForOutput(/Reloaded the config/)));
});

test("a search leads to a link, and after it to the user's own tools", async () => {
  const key = await createKey('ann', ['notes']);
  const mcp = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit }));
  const run = (tool_name): Promise<any> => mcp.callTool({ name: 'mcp_tool_call', arguments: { tool_name } });
  const searchTools = async () => (await gateway.search(key, 'notes account')).map(({ name }) => name);

  await expect.poll(searchTools).toEqual(['notes-connect_account']);
  const rejection = await run('notes-connect_account');
  const link = new URL(/http\S+/.exec(rejection.content[0].text)?.[0] ?? '');
  expect([rejection.isError, link.origin + link.pathname]).toEqual([true, `${gateway.url}/ui/connections`]);
  expect([...link.searchParams.keys()]).toEqual(['server', 'user']);

  await finish(key, await authorize(key, 'ann-upstream', link.searchParams.get('server') ?? ''));
  expect((await run('notes-whoami')).content).toEqual([{ type: 'text', text: 'ann-upstream' }]);
  expect(await searchTools()).toEqual(['notes-whoami']);
  await mcp.close();
});

test('a client that lists every tool is notified when a connection adds tools', async () => {
  const key = await gateway.createKey({ mcp_servers: ['notes'] }, { user_id: 'al' });
  const mcp = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit }));
  const notified = new Promise((resolve) => mcp.setNotificationHandler('notifications/tools/list_changed', resolve));
  await mcp.listen({ toolsListChanged: true });
  const listTools = async () =>
    (await gateway.get('/mcp-rest/tools/list', { key })).body.tools.map(({ name }) => name).join();

  await expect.poll(listTools).toMatch(/connect_account$/);
  await finish(key, await authorize(key, 'al-upstream'));
  await notified;
  expect(await listTools()).toMatch(/whoami$/);
  await mcp.close();
});

test('an account serves its user, and nobody else', async () => {
  const [ann, bo, cy] = [await connect('ann'), await connect('bo'), await createKey('cy')];
  const calls = [ann, bo, cy, await createKey(null), ann, bo].map((key) => call(key));
  expect(await Promise.all(calls)).toEqual([
    'ann-upstream',
    'bo-upstream',
    NOT_CONNECTED,
    NOT_CONNECTED,
    'ann-upstream',
    'bo-upstream',
  ]);
  expect(await call(ann, 'diary')).toBe(NOT_CONNECTED);
  expect(JSON.stringify(await gateway.search(bo, 'notes account'))).not.toContain('ann-upstream');
  expect([await listConnected(ann), await listConnected(cy), provider.counts.registrations]).toEqual([
    ['notes'],
    [],
    1,
  ]);
});

test("an admin cannot create a key that uses another user's connection", async () => {
  const first = await connect('pat');
  await gateway.post('/team/new', {
    team_id: 'writers',
    object_permission,
    members_with_roles: [{ user_id: 'pat', role: 'admin' }],
  });
  const own = await generateKey(first);
  const child = await requestSecret('/key/child', { tools: ['notes-whoami'], mcp_tool_search_enabled: true }, own);
  expect([await call(own), await call(child)]).toEqual(['pat-upstream', 'pat-upstream']);
  const rotated = await regenerateKey(own, own);
  expect(await call(rotated)).toBe('pat-upstream');

  const { token } = (await gateway.get('/key/whoami', { key: first })).body;
  const searched = await gateway.post('/v1/search/explain', { query: 'notes account', key: token });
  expect([searched.status, searched.text.includes('notes-whoami')]).toEqual([200, false]);

  const issued = await createKey('pat');
  const moved = await connect('quin');
  await gateway.post('/key/update', { key: moved, user_id: 'pat' });
  const derived = await generateKey(issued);
  for (const key of [
    issued,
    derived,
    moved,
    await regenerateKey(rotated, issued),
    await regenerateKey(await connect('pat'), gateway.masterKey),
  ]) {
    expect([await call(key), await listConnected(key)]).toEqual([NOT_CONNECTED, []]);
  }
  await connect('other', 'notes', issued);
  expect([await call(first), await call(issued)]).toEqual(['pat-upstream', 'other-upstream']);
});

test('only the user who began can finish, once, and only on a server of theirs', async () => {
  const [di, eve] = [await createKey('di'), await createKey('eve')];
  expect((await start(eve, { user_id: 'di' })).status).toBe(403);
  expect((await start(gateway.masterKey)).status).toBe(403);
  expect((await start(di, { server_id: 'secret' })).text).toBe((await start(di, { server_id: 'nowhere' })).text);
  expect(await call(di, 'secret')).toBe('403 server_denied');

  const callback = await authorize(di, 'di-upstream');
  const otherIssuer = callback.query.replace(/iss=[^&]+/, 'iss=https://elsewhere.example');
  expect((await finish(eve, callback)).status).toBe(403);
  expect((await finish(eve, { ...callback, flow: (await start(eve)).body.flow })).status).toBe(403);
  expect((await finish(di, { ...callback, query: otherIssuer })).status).toBe(403);
  expect([await listConnected(di), await listConnected(eve)]).toEqual([[], []]);
  expect([(await finish(di, callback)).status, (await finish(di, callback)).status]).toEqual([200, 403]);
});

test('a registered client works with configured endpoints', async () => {
  expect(await call(await connect('flo', 'diary'), 'diary')).toBe('flo-upstream');
});

test('however many calls find a token expired or rejected, it is refreshed once', async () => {
  provider.tokenSeconds = 1;
  const key = await connect('gus');
  Object.assign(provider, { tokenSeconds: 3_600, latencyMs: 700 });
  const before = provider.counts.refreshes;
  const callConcurrently = async () => {
    const results = await Promise.all(Array.from({ length: 12 }, () => call(key)));
    expect(new Set(results)).toEqual(new Set(['gus-upstream']));
    return provider.counts.refreshes - before;
  };
  await expect.poll(callConcurrently).toBe(1);
  for (const token of upstream.tokens) upstream.rejectedTokens.add(token);
  expect([await callConcurrently(), await callConcurrently()]).toEqual([2, 2]);
});

test('a provider outage deletes no connection', async () => {
  const cached = await connect('hal');
  provider.tokenSeconds = 1;
  const expiring = await connect('ivy');
  Object.assign(provider, { isDown: true, tokenSeconds: 3_600 });
  await expect.poll(() => call(expiring)).toBe('503 unavailable');
  expect([await call(cached), (await start(expiring)).status]).toEqual(['hal-upstream', 503]);
  provider.isDown = false;
  await expect.poll(() => call(expiring)).toBe('ivy-upstream');
});

test('a revoked token returns the connection link again', async () => {
  const key = await connect('jo');
  expect(await call(key)).toBe('jo-upstream');
  await provider.revokeGrants('jo-upstream');
  expect([await call(key), await listConnected(key)]).toEqual([NOT_CONNECTED, []]);
  expect(await call(await connect('jo', 'notes', key))).toBe('jo-upstream');
});

test('ending a connection stops its calls and revokes its tokens', async () => {
  const key = await connect('kim');
  expect(await call(key)).toBe('kim-upstream');
  const token = [...upstream.tokens].at(-1) ?? '';
  const { server_id } = (await gateway.get('/v1/connections', { key })).body.find((each) => each.connected_at);
  const end = (callingKey) => gateway.request('DELETE', `/v1/connections/${server_id}`, { key: callingKey });
  const child = (await gateway.post('/key/child', { tools: ['notes-whoami'] }, { key })).body.key;
  expect([(await end(await createKey('eve'))).status, (await end(child)).status]).toEqual([404, 403]);
  expect(await provider.getTokenSubject(token, upstream.url)).toBe('kim-upstream');
  expect((await end(key)).body).toEqual({ revoked: true });
  expect([await call(key), await provider.getTokenSubject(token, upstream.url)]).toEqual([NOT_CONNECTED, undefined]);
});

test("tokens do not follow a server to another address, or a user's id to a new user with that id", async () => {
  const { server_id } = (await gateway.post('/v1/mcp/server', { server_name: 'moving', ...personal })).body;
  const key = await createKey('lu', ['moving']);
  await finish(key, await authorize(key, 'lu-upstream', 'moving'));
  expect(await call(key, 'moving')).toBe('lu-upstream');
  await gateway.request('PUT', '/v1/mcp/server', { body: { server_id, url: `${upstream.url}/elsewhere` } });
  expect(await call(key, 'moving')).toBe(NOT_CONNECTED);

  expect(await call(await connect('max'))).toBe('max-upstream');
  await gateway.post('/user/delete', { user_ids: ['max'] });
  expect(await call(await createKey('max'))).toBe(NOT_CONNECTED);
});

test.runIf(gateway.mode === 'embedded')('connections outlive a rotation of the secret', async () => {
  const key = await connect('bo');
  for (const previous of ['first', undefined]) {
    Object.assign(gateway.env, { TOOLGATE_SECRET: 'second', TOOLGATE_PREVIOUS_SECRETS: previous });
    await gateway.restart();
  }
  expect(await call(key)).toBe('bo-upstream');
  expect([await call(await connect('ned')), provider.counts.registrations]).toEqual(['ned-upstream', 2]);
});

test('no token shows in a reply or a log', async () => {
  const replies = [await gateway.get('/audit'), await gateway.get('/v1/connections', { key: await connect('ann') })];
  const allOutput = gateway.logs + replies.map(({ text }) => text).join('');
  expect(allOutput).toContain('connection.new');
  expect([...upstream.tokens, client.client_secret].filter((token) => allOutput.includes(token))).toEqual([]);
});
