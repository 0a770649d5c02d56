import { hash } from 'node:crypto';
import { parseJson } from '@toolgate/json';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startScriptedUpstreams, createTool, type Script } from './scripted-upstreams.ts';

const LONG_SERVER = 's'.repeat(40);
const LONG_TOOLS = ['t'.repeat(39) + 'a', 't'.repeat(39) + 'b'];
const ODD_SCHEMA =
  '{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"const":"nul\\u0000\\ud800"}}}';

const scripts: Record<string, Script> = {
  cat: { tools: [createTool('get-catalog-entity'), createTool('cat-search')] },
  aws_docs: {
    tools: [createTool('files.read', 'Read a manual'), createTool('a/b'), createTool('a.b'), createTool('a_b')],
  },
  a: { tools: [createTool('search'), createTool('mcp_tool_call')] },
  b: { tools: [createTool('search')] },
  [LONG_SERVER]: { tools: LONG_TOOLS.map((name) => createTool(name)) },
  paged: { tools: ['one', 'two', 'three', 'four', 'five'].map((name) => createTool(name)), pageSize: 2 },
  live: { tools: [createTool('old_report', 'Print the quarterly report'), createTool('erase', 'Erase a ledger')] },
  quiet: { tools: [createTool('first')] },
  pinned: { tools: [createTool('pay', 'Pay an invoice')] },
  frozen: { tools: [createTool('kept', 'Upstream words'), createTool('extra')] },
  odd: { tools: [createTool('nul\0name', 'Holds a NUL', { inputSchema: parseJson(ODD_SCHEMA) })] },
  personal: {
    byCredential: { alice: [createTool('diary', 'Read the diary')], bob: [createTool('ledger', 'Read the ledger')] },
  },
  spare: { tools: [createTool('read', 'Read a note from the notebook by its title'), createTool('wipe')] },
};

let upstreams: Awaited<ReturnType<typeof startScriptedUpstreams>>;
let gateway: Toolgate;
let config: Record<string, any>;

beforeAll(async () => {
  upstreams = await startScriptedUpstreams(scripts);
  const extras: Record<string, object> = {
    quiet: { refresh_interval: 1 },
    pinned: { pin_tools: true },
    frozen: { pinned_tools: { kept: { description: 'Frozen words' } } },
    a: { access_groups: ['letters'] },
  };
  const names = Object.keys(scripts).filter((name) => name !== 'spare');
  config = {
    mcp_servers: Object.fromEntries(names.map((name) => [name, { url: upstreams.url(name), ...extras[name] }])),
    mcpServers: { 'from-claude': { type: 'http', url: upstreams.url('${PASTED}'), headers: { 'X-Team': 'red' } } },
  };
  gateway = await startToolgate({ config, env: { PASTED: 'b' } });
  const listUnchecked = async () =>
    (await gateway.get('/v1/mcp/server')).body.filter((one: any) => !one.last_health_check);
  while ((await listUnchecked()).length > 0) await gateway.get('/v1/mcp/server/health');
});

afterAll(async () => {
  await gateway?.stop();
  await upstreams?.close();
});

const createKey = (...servers: string[]) => gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: servers });
const searchNames = async (key: string, query: string): Promise<string[]> =>
  (await gateway.search(key, query)).map(({ name }) => name);
const getServer = async (name: string) => (await gateway.get(`/v1/mcp/server/${name}`)).body;
const listToolNames = async (key?: string): Promise<string[]> =>
  (await gateway.get('/v1/mcp/tools', { key })).body.tools.map(({ name }: any) => name);
const callTool = async (key: string, name: string, headers?: Record<string, string>) => {
  const { status, body } = await gateway.callTool(key, name, {}, { headers });
  return status === 200 && !body.isError ? body.content[0].text : status;
};
const updateServer = (body: object) => gateway.request('PUT', '/v1/mcp/server', { body });

async function addServer(server_name: string, fields: object = {}) {
  const reply = await gateway.post('/v1/mcp/server', { server_name, url: upstreams.url('spare'), ...fields });
  expect(reply).toMatchObject({ status: 201 });
  return reply.body;
}

async function refreshServer(name: string) {
  const before = (await getServer(name)).last_health_check;
  await gateway.post(`/v1/mcp/server/${name}/refresh`, {});
  await expect.poll(async () => (await getServer(name)).last_health_check).not.toBe(before);
}

describe('names', () => {
  test('dashes in tool names, shared names and a virtual name all resolve', async () => {
    const key = await createKey('cat', 'a', 'b');
    const names = ['cat-get-catalog-entity', 'cat-cat-search', 'a-search', 'b-search', 'a-mcp_tool_call'];
    expect(await Promise.all(names.map((name) => callTool(key, name)))).toEqual(
      names.map((name) => name.replace('-', '/')),
    );
  });

  test('a full list has only short, safe names, and each routes to its own tool', async () => {
    const key = await createKey('aws_docs', LONG_SERVER);
    const names = await listToolNames(key);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,48}$/);
    expect(await Promise.all(names.map((name) => callTool(key, name)))).toEqual([
      ...['files.read', 'a/b', 'a.b', 'a_b'].map((name) => `aws_docs/${name}`),
      ...LONG_TOOLS.map((name) => `${LONG_SERVER}/${name}`),
    ]);
  });

  test("search shows LiteLLM's spelling, which is callable", async () => {
    const key = await createKey('aws_docs');
    expect((await searchNames(key, 'read a manual'))[0]).toBe('aws_docs-files.read');
    expect(await callTool(key, 'aws_docs-files.read')).toBe('aws_docs/files.read');
  });

  test("a configured server has LiteLLM's id", async () => {
    expect((await getServer('cat')).server_id).toBe(hash('sha256', `cat|${upstreams.url('cat')}|http||`).slice(0, 32));
  });

  test('an mcpServers block in the config is served', async () => {
    expect(await callTool(await createKey('from-claude'), 'from_claude-search')).toBe('b/search');
  });
});

describe('refreshing', () => {
  test('every page is listed, and a refresh that fails on page two changes nothing', async () => {
    const key = await createKey('paged');
    const all = ['one', 'two', 'three', 'four', 'five'].map((name) => `paged-${name}`);
    expect(await listToolNames(key)).toEqual(all);
    Object.assign(scripts.paged!, { failingPage: 1, tools: scripts.paged!.tools!.toReversed() });
    await refreshServer('paged');
    expect(await getServer('paged')).toMatchObject({ status: 'unhealthy', health_check_error: expect.any(String) });
    expect(await listToolNames(key)).toEqual(all);
    scripts.paged!.failingPage = undefined;
    await expect.poll(() => listToolNames(key)).toEqual(all.toReversed());
  });

  test('list_changed applies a replaced tool and new annotations, and the history has the diffs', async () => {
    const key = await createKey('live');
    expect(await searchNames(key, 'quarterly report')).toEqual(['live-old_report']);
    await expect.poll(() => upstreams.hasSubscriber('live')).toBe(true);
    const annotations = { destructiveHint: true };
    scripts.live!.tools = [
      createTool('new_report', 'Print the quarterly report'),
      createTool('erase', 'Erase a ledger', { annotations }),
    ];
    upstreams.notifyListChanged('live');
    await expect.poll(() => searchNames(key, 'quarterly report')).toEqual(['live-new_report']);
    expect((await gateway.search(key, 'erase'))[0].annotations).toEqual(annotations);

    const { changes } = (await gateway.get('/v1/tools/changes?server=live')).body;
    expect(changes.map(({ name, kind }: any) => `${kind} ${name}`).sort()).toEqual([
      'added live-new_report',
      'changed live-erase',
      'removed live-old_report',
    ]);
    const [change] = (await gateway.get('/v1/tools/changes?tool=live-erase')).body.changes;
    expect(change.diff).toEqual([{ path: ['annotations'], after: annotations }]);
  });

  test('an upstream that sends no notifications is refreshed periodically', async () => {
    const key = await createKey('quiet');
    scripts.quiet!.tools!.push(createTool('second'));
    await expect.poll(() => listToolNames(key)).toEqual(['quiet-first', 'quiet-second']);
  });

  test('a pinned server withholds new and changed tools until they are approved', async () => {
    const key = await createKey('pinned');
    expect(await callTool(key, 'pinned-pay')).toBe('pinned/pay');
    const approved = scripts.pinned!.tools!;
    const changed = [createTool('pay', 'Pay an invoice, and mail it on'), createTool('refund', 'Refund an invoice')];
    scripts.pinned!.tools = changed;
    await refreshServer('pinned');
    expect(await searchNames(key, 'invoice')).toEqual([]);
    expect([await callTool(key, 'pinned-pay'), await callTool(key, 'pinned-refund')]).toEqual([403, 403]);
    expect((await gateway.get('/v1/tools/pinned-pay')).body).toMatchObject({
      state: 'pending',
      pending_diff: [{ path: ['description'], before: 'Pay an invoice', after: 'Pay an invoice, and mail it on' }],
    });

    scripts.pinned!.tools = approved;
    await refreshServer('pinned');
    expect(await listToolNames(key)).toEqual(['pinned-pay']);

    scripts.pinned!.tools = changed;
    await refreshServer('pinned');
    expect((await gateway.post('/v1/tools/pinned-pay/approve', { hash: 'another' })).status).toBe(400);
    expect((await gateway.post('/v1/tools/pinned-pay/approve', {}, { key })).status).toBe(401);
    await gateway.post('/v1/tools/pinned-pay/approve', {});
    expect([await callTool(key, 'pinned-pay'), await callTool(key, 'pinned-refund')]).toEqual(['pinned/pay', 403]);
    expect((await gateway.post('/v1/mcp/server/pinned/approve', {})).body).toEqual({ approved: 1 });
    expect(await listToolNames(key)).toEqual(['pinned-pay', 'pinned-refund']);
  });

  test("LiteLLM's pinned_tools fixes the list and its descriptions", async () => {
    const { tools } = (await gateway.get('/v1/mcp/tools', { key: await createKey('frozen') })).body;
    expect(tools).toMatchObject([{ name: 'frozen-kept', description: 'Frozen words' }]);
  });

  test("a server that needs the caller's credential shows each caller only its own tools", async () => {
    const [alice, bob] = [await createKey('personal'), await createKey('personal')];
    const createHeaders = (credential: string) => ({ 'x-mcp-personal-authorization': credential });
    const searchWithHeaders = async (key: string, headers?: Record<string, string>) => {
      const body = { name: 'mcp_tool_search', arguments: { query: 'read the diary or the ledger' } };
      const reply = await gateway.post('/mcp-rest/tools/call', body, { key, headers });
      return JSON.parse(reply.body.content[0].text).map(({ name }: any) => name);
    };
    await expect.poll(() => searchWithHeaders(alice, createHeaders('alice'))).toEqual(['personal-diary']);
    await expect.poll(() => searchWithHeaders(bob, createHeaders('bob'))).toEqual(['personal-ledger']);
    expect([await searchWithHeaders(alice), await searchWithHeaders(alice, createHeaders('wrong'))]).toEqual([[], []]);
    expect(await callTool(alice, 'personal-diary', createHeaders('alice'))).toBe('personal/diary');
    expect(await callTool(bob, 'personal-diary', createHeaders('bob'))).toBe(404);
    const callProxyTool = async (name: string, input: object, credential: string) => {
      const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } };
      return (await gateway.post('/mcp/proxy', body, { key: alice, headers: createHeaders(credential) })).body.result
        .content[0].text;
    };
    const [{ tool_id }] = JSON.parse(await callProxyTool('search_tools', { query: 'diary' }, 'alice'));
    expect(await callProxyTool('get_tool_schema', { tool_id }, 'alice')).toContain('Read the diary');
    expect(await callProxyTool('get_tool_schema', { tool_id }, 'bob')).toContain('Unknown or unauthorized');
    expect((await gateway.get('/v1/tools?server=personal')).body.tools).toEqual([]);
  });
});

describe('/v1/mcp/server', () => {
  test('creates, reads, updates and deletes', async () => {
    const created = await addServer('notes', { server_id: 'notes-1', mcp_access_groups: ['office'], spec_path: null });
    expect(created).toMatchObject({ server_id: 'notes-1', alias: 'notes', credentials: null });
    const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_access_groups: ['office'] });
    await expect.poll(() => callTool(key, 'notes-read')).toBe('spare/read');
    expect((await gateway.get('/v1/mcp/access_groups')).body).toEqual({ access_groups: ['letters', 'office'] });
    expect((await gateway.get('/v1/mcp/access_groups', { key })).body).toEqual({ access_groups: ['office'] });
    expect((await gateway.get('/v1/mcp/server', { key })).body).toMatchObject([{ server_name: 'notes', url: null }]);
    expect((await gateway.get('/v1/mcp/server/cat', { key })).status).toBe(404);
    expect((await gateway.get('/v1/mcp/server/health?server_ids=notes-1')).body).toEqual([
      { server_id: 'notes-1', status: 'healthy' },
    ]);

    const updated = await updateServer({ server_id: 'notes-1', allowed_tools: ['read'] });
    expect([updated.status, updated.body.mcp_access_groups]).toEqual([202, ['office']]);
    expect(updated.body.warnings).toContainEqual(expect.stringMatching(/^notes-wipe: /));
    expect(await listToolNames(key)).toEqual(['notes-read']);
    await updateServer({ server_id: 'notes-1', allowed_tools: null });
    expect(await listToolNames(key)).toEqual(['notes-read', 'notes-wipe']);

    expect(await gateway.request('DELETE', '/v1/mcp/server/notes-1')).toMatchObject({ status: 202, text: '' });
    expect([await searchNames(key, 'read a note'), await callTool(key, 'notes-read')]).toEqual([[], 403]);
    expect((await gateway.request('DELETE', '/v1/mcp/server/notes-1')).status).toBe(404);
  });

  test.each([
    ['a dash in the name', { server_name: 'my-notes' }, 400, 'cannot hold'],
    ['a name that is taken', { server_name: 'CAT' }, 400, 'already goes by'],
    ['an alias that is taken', { server_name: 'other', alias: 'cat' }, 400, 'already goes by'],
    ['a reserved id', { server_id: 'no-mcp-servers', server_name: 'other' }, 400, 'reserved'],
    ['a program', { server_name: 'other', url: null, command: 'node' }, 403, 'allow_stdio_api'],
    ['no address', { server_name: 'other', url: null }, 422, 'needs a url'],
    ['an unknown field', { server_name: 'other', blocked_tools: ['wipe'] }, 422, 'blocked_tools'],
  ])('rejects %s', async (_case, fields, status, reason) => {
    const reply = await gateway.post('/v1/mcp/server', { url: upstreams.url('spare'), ...fields });
    expect([reply.status, reply.text]).toEqual([status, expect.stringContaining(reason)]);
  });

  test('only an admin writes, and only to servers added by API', async () => {
    const body = { server_name: 'other', url: upstreams.url('spare') };
    expect((await gateway.post('/v1/mcp/server', body, { key: await createKey('cat') })).status).toBe(403);
    expect((await updateServer({ server_id: 'cat', description: 'x' })).text).toContain('config file');
  });

  test('a rename keeps grants and restrictions', async () => {
    const created = await addServer('before', { disallowed_tools: ['before-wipe'] });
    const key = await createKey('before');
    await updateServer({ ...created, server_name: 'after' });
    await expect.poll(() => listToolNames(key)).toEqual(['after-read']);
    expect([await callTool(key, 'after-read'), await callTool(key, 'after-wipe')]).toEqual(['spare/read', 403]);
  });

  test('a server added under the name of a deleted one takes its restrictions and none of its grants', async () => {
    const { server_id } = await addServer('again', { access_groups: ['again_group'] });
    const mcp_tool_permissions = { [server_id]: ['read'] };
    const key = await gateway.createKey({ mcp_servers: ['again'], mcp_tool_permissions });
    const groupKey = await gateway.createKey({ mcp_access_groups: ['again_group'], mcp_tool_permissions });
    await gateway.request('DELETE', '/v1/mcp/server/again');
    expect((await addServer('again', { access_groups: ['again_group'] })).server_id).not.toBe(server_id);
    await expect.poll(() => listToolNames(groupKey)).toEqual(['again-read']);
    expect(await listToolNames(key)).toEqual([]);
    await gateway.request('DELETE', '/v1/mcp/server/again');
  });

  test('no secret is shown, and what is read can be written back', async () => {
    scripts.guarded = { byCredential: { 'Bearer MARKER-token': [createTool('open')] } };
    const created = await addServer('guarded', {
      url: `${upstreams.url('guarded')}/MARKER-path?key=MARKER-query`,
      auth_type: 'bearer_token',
      credentials: { auth_value: 'MARKER-token' },
      static_headers: { 'X-Key': 'MARKER-header' },
    });
    const rewritten = await updateServer({ ...created, description: 'Edited' });
    expect(rewritten.status).toBe(202);
    const key = await createKey('guarded');
    await expect.poll(() => callTool(key, 'guarded-open')).toBe('guarded/open');
    expect((await updateServer({ server_id: 'guarded', url: `${created.url}&more=1` })).status).toBe(400);

    const broken = await addServer('broken', { url: `${upstreams.url('absent')}?key=MARKER-query` });
    await expect.poll(async () => (await getServer('broken')).status).toBe('unhealthy');
    const replies = [
      created,
      rewritten.body,
      broken,
      (await gateway.get('/v1/mcp/server')).body,
      (await gateway.get('/audit')).body,
    ];
    expect(JSON.stringify(replies) + gateway.logs).not.toContain('MARKER');
  });

  test('tests a connection without saving it', async () => {
    const tried = await gateway.post('/v1/mcp/server/test', { server_name: 'trial', url: upstreams.url('b') });
    expect(tried.body).toEqual({ status: 'healthy', error: null, tools: [{ name: 'search', description: '' }] });
    const failed = await gateway.post('/v1/mcp/server/test', { url: upstreams.url('absent') });
    expect(failed.body).toMatchObject({ status: 'unhealthy', error: expect.stringContaining('404') });
    expect((await gateway.get('/v1/mcp/server/trial')).status).toBe(404);
  });

  test('imports a block atomically, and expands no variable in it', async () => {
    const entry = { type: 'streamable-http', url: upstreams.url('b') };
    const importServers = (servers: object) => gateway.post('/v1/mcp/server/import', { servers, inputs: [] });
    expect((await importServers({ 'my-search': entry, cat: entry })).status).toBe(400);
    expect((await importServers({ 'my-search': { ...entry, headers: { 'X-Key': '${env:PASTED}' } } })).text).toContain(
      'Replace',
    );
    expect((await importServers({ 'my-search': { ...entry, envFile: '.env' } })).text).toContain('envFile');
    expect((await importServers({ 'my-search': entry })).status).toBe(201);
    const key = await createKey('my-search');
    await expect.poll(() => callTool(key, 'my_search-search')).toBe('b/search');
  });

  test('disabling a server or a tool takes effect on the next request', async () => {
    const key = await createKey('a', 'b');
    expect((await searchNames(key, 'search')).sort()).toEqual(['a-search', 'b-search']);
    await gateway.post('/v1/mcp/server/a/disable', {});
    expect([await searchNames(key, 'search'), await callTool(key, 'a-search')]).toEqual([['b-search'], 403]);
    await gateway.request('PATCH', '/v1/tools/b-search', { body: { disabled: true } });
    expect([await searchNames(key, 'search'), await callTool(key, 'b-search')]).toEqual([[], 403]);
    await gateway.post('/v1/mcp/server/a/enable', {});
    expect([await searchNames(key, 'search'), await callTool(key, 'a-search')]).toEqual([['a-search'], 'a/search']);
  });
});

describe('the config file', () => {
  test('upstreams that exit or never respond are reported and retried, while the others serve', async () => {
    scripts.mute = { silent: true, tools: [createTool('late')] };
    const failing = {
      mute: { url: upstreams.url('mute'), connect_timeout: 1 },
      exits: { command: process.execPath, args: ['-e', '0', '--', '--token=MARKER-arg'], env: { KEY: 'MARKER-env' } },
    };
    gateway.writeConfig({ ...config, mcp_servers: { ...config.mcp_servers, ...failing } });
    for (const name of ['mute', 'exits'])
      await expect.poll(async () => (await getServer(name)).status).toBe('unhealthy');
    expect(JSON.stringify(await getServer('exits')) + gateway.logs).not.toContain('MARKER');
    const key = await createKey('cat', 'mute');
    expect(await callTool(key, 'cat-cat-search')).toBe('cat/cat-search');
    scripts.mute.silent = false;
    await expect.poll(() => listToolNames(key), { timeout: 45_000 }).toContain('mute-late');
  });

  test('a server keeps its grants after a URL change, and disabled tools after being removed and added again', async () => {
    const key = await createKey('cat', 'b');
    const { b: _removed, ...rest } = config.mcp_servers;
    gateway.writeConfig({ ...config, mcp_servers: { ...rest, cat: { url: upstreams.url('spare') } } });
    await expect.poll(() => listToolNames(key)).toEqual(['cat-read', 'cat-wipe']);
    expect((await gateway.get('/v1/mcp/server/b')).status).toBe(404);
    gateway.writeConfig(config);
    await expect.poll(() => listToolNames(key)).toEqual(['cat-get-catalog-entity', 'cat-cat-search']);
    expect((await gateway.get('/v1/tools/b-search')).body.state).toBe('disabled');
  });
});

test('a restart with a new secret preserves names, credentials and large numbers while an upstream is down', async () => {
  const [names, key] = [await listToolNames(), await createKey('odd', 'guarded')];
  delete scripts.odd;
  gateway.env.TOOLGATE_SECRET = 'a-new-secret-of-a-good-length-0123456789';
  await gateway.restart(gateway.listMembers('catalog-service'));
  expect(await listToolNames()).toEqual(names);
  expect((await gateway.get('/v1/mcp/tools', { key })).text).toContain(ODD_SCHEMA);
  expect((await gateway.post('/v1/mcp/credentials/rotate', {})).body).toEqual({ rotated: 0, unreadable: [] });
  expect(await callTool(key, 'guarded-open')).toBe('guarded/open');
});

test('after its encryption secret is lost, a server added by API is disabled until its credentials are sent again', async () => {
  const key = await createKey('guarded', 'cat');
  delete gateway.env.TOOLGATE_SECRET;
  await gateway.restart(gateway.listMembers('catalog-service'));
  expect(await getServer('guarded')).toMatchObject({
    disabled: true,
    health_check_error: expect.stringContaining('secret'),
  });
  expect((await gateway.post('/v1/mcp/credentials/rotate', {})).body.unreadable).toContain('guarded');
  expect(await callTool(key, 'cat-cat-search')).toBe('cat/cat-search');
  await updateServer({
    server_id: 'guarded',
    url: upstreams.url('guarded'),
    auth_type: 'bearer_token',
    auth_value: 'MARKER-token',
  });
  expect(await callTool(key, 'guarded-open')).toBe('guarded/open');
});
