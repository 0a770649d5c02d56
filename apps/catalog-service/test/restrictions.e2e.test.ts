import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startScriptedUpstreams, createTool } from './scripted-upstreams.ts';

const TOOLS = [
  createTool('read_file', 'Read a file', { annotations: { readOnlyHint: true } }),
  createTool('write_file', 'Write a file'),
  createTool('delete_file', 'Delete a file'),
  createTool('delete_all', 'Delete every file'),
  createTool('redraw_chart', 'Redraw the chart', { _meta: { ui: { visibility: ['app'] } } }),
];
const SETTINGS = {
  glob: { disallowed_tools: ['Delete_*'], confirm_tools: ['confirm_nothing', 'WRITE_*'] },
  reader: { read_only: true },
  included: { includeTools: ['*_file'], excludeTools: ['write_file'], disallowed_tools: ['delete_file'] },
  empty: { includeTools: [] },
  rules: {
    allowed_params: { 'READ_*': ['path'] },
    argument_rules: [{ tools: ['Write_?ile'], argument: 'path', pattern: 'a+' }],
    tool_info: { 'DELETE_*': { required_scopes: ['danger'] } },
  },
  typo: { disallowed_tools: ['delete_al'] },
  named: { server_id: 'team-memory' },
  moved: { pin_tools: true },
};

let upstream: Awaited<ReturnType<typeof startScriptedUpstreams>>;
let otherUpstream: typeof upstream;
let gateway: Toolgate;
let servers: Record<string, object>;
const script = { tools: TOOLS };

beforeAll(async () => {
  upstream = await startScriptedUpstreams({ files: script });
  otherUpstream = await startScriptedUpstreams({ files: script });
  servers = Object.fromEntries(
    Object.entries(SETTINGS).map(([name, settings]) => [name, { url: upstream.url('files'), ...settings }]),
  );
  gateway = await startToolgate({ config: { mcp_servers: servers } });
  await gateway.get('/v1/mcp/server/health');
});

afterAll(async () => {
  await gateway?.stop();
  await upstream?.close();
  await otherUpstream?.close();
});

const createKey = (server: string, overrides = {}) =>
  gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: [server], ...overrides });
const listTools = async (key: string) =>
  (await gateway.get('/v1/mcp/tools', { key })).body.tools.map(({ name }) => name.replace(/^\w+-/, ''));
const getCallStatus = async (key: string, name: string, args = {}) => (await gateway.callTool(key, name, args)).status;
const addServer = (server_name: string, settings = {}) =>
  gateway.post('/v1/mcp/server', { server_name, url: upstream.url('files'), ...settings });
const updateServer = (body: object) => gateway.request('PUT', '/v1/mcp/server', { body });
const getServer = async (name: string) => (await gateway.get(`/v1/mcp/server/${name}`)).body;

describe('tool lists', () => {
  test.each([
    ['glob', ['read_file', 'write_file']],
    ['reader', ['read_file']],
    ['included', ['read_file']],
    ['empty', []],
    ['rules', ['read_file', 'write_file']],
  ])('the server %s serves %j, from the config file and from the API', async (name, expected) => {
    expect((await addServer(`api_${name}`, SETTINGS[name])).status).toBe(201);
    for (const server of [name, `api_${name}`]) {
      const key = await createKey(server);
      expect(await listTools(key)).toEqual(expected);
      expect(await getCallStatus(key, `${server}-delete_all`)).toBe(403);
    }
  });

  test('confirmation and argument rules match globs in any case', async () => {
    expect((await gateway.callTool(await createKey('glob'), 'glob-write_file')).text).toMatch(/confirm/i);
    const key = await createKey('rules');
    expect(await getCallStatus(key, 'rules-read_file', { path: 'a' })).toBe(200);
    expect(await getCallStatus(key, 'rules-read_file', { mode: 'a' })).toBe(403);
    expect(await getCallStatus(key, 'rules-write_file', { path: 'a' })).toBe(200);
    expect(await getCallStatus(key, 'rules-write_file', { path: 'b' })).toBe(403);
  });

  test('a key may narrow its own glob, and may not widen it', async () => {
    const { body: user } = await gateway.post('/user/new', { user_role: 'internal_user' });
    const permission = { mcp_servers: ['named'], mcp_tool_permissions: { named: ['delete_*'] } };
    const key = await gateway.createKey(permission, { user_id: user.user_id });
    expect(await listTools(key)).toEqual(['delete_file', 'delete_all']);
    const setTools = async (...named: string[]) =>
      (await gateway.post('/key/update', { key, object_permission: { mcp_tool_permissions: { named } } }, { key }))
        .status;
    expect([await setTools('*'), await setTools('delete_???'), await setTools('delete_??*')]).toEqual([403, 200, 403]);
    expect(await listTools(key)).toEqual(['delete_all']);
  });

  test('a tool for an MCP App is hidden from models, and the app can call it', async () => {
    const key = await createKey('named');
    expect(await listTools(key)).not.toContain('redraw_chart');
    expect(JSON.stringify(await gateway.search(key, 'redraw the chart'))).not.toContain('redraw_chart');
    expect(await getCallStatus(key, 'named-redraw_chart')).toBe(403);
    expect((await gateway.post('/mcp-rest/tools/call', { name: 'named-redraw_chart' }, { key })).status).toBe(200);
  });
});

describe('a misspelled restriction', () => {
  test('in the config file withholds the similar tool and marks the server', async () => {
    const key = await createKey('typo');
    expect(await listTools(key)).toEqual(['read_file', 'write_file', 'delete_file']);
    expect(await getCallStatus(key, 'typo-delete_all')).toBe(403);
    expect(await getServer('typo')).toMatchObject({
      status: 'unhealthy',
      health_check_error: expect.stringMatching(/misconfigured.*'delete_al'.*delete_all/),
    });
  });

  test.each([
    { disallowed_tools: ['delete_al'] },
    { disallowed_tools: ['delte_*'] },
    { disallowed_tools: ['delete_.*'] },
    { disallowed_tools: ['delete_{all,file}'] },
    { confirm_tools: ['checked-deleteAll'] },
    { allowed_params: { delete_lal: [] } },
    { tool_info: { delete_al: { disabled: true } } },
  ])('by API is rejected with the nearest names: %j', async (settings) => {
    const expected = { status: 400, text: expect.stringContaining('delete_all') };
    expect(await addServer('checked', settings)).toMatchObject(expected);
    const { server_id } = (await addServer('checked', { disallowed_tools: ['format_disk'] })).body;
    expect(await updateServer({ server_id, ...settings })).toMatchObject(expected);
    expect(await getServer('checked')).toMatchObject({ status: 'healthy', disallowed_tools: ['format_disk'] });
    await gateway.request('DELETE', '/v1/mcp/server/checked');
  });
});

describe('server identity', () => {
  test('a configured server_id is the id', async () => {
    expect(await getServer('named')).toMatchObject({ server_id: 'team-memory' });
    expect(await getCallStatus(await createKey('team-memory'), 'named-read_file')).toBe(200);
  });

  test('a stored server that gets a server_id keeps its grants, restrictions, switches and pins', async () => {
    const { server_id: oldId } = await getServer('moved');
    const key = await createKey('moved', { mcp_tool_permissions: { [oldId]: ['*_file'] } });
    const child = (await gateway.post('/key/child', { tools: ['moved-read_file'] }, { key })).body.key;
    const keyByNewId = await createKey('new-id');
    await gateway.request('PATCH', '/v1/tools/moved-write_file', { body: { disabled: true } });
    script.tools = [...TOOLS, createTool('copy_file')];
    await gateway.post('/v1/mcp/server/moved/refresh', {});

    gateway.writeConfig({ mcp_servers: { ...servers, moved: { ...servers.moved, server_id: 'new-id' } } });
    await expect.poll(async () => (await getServer('moved')).server_id, { timeout: 30_000 }).toBe('new-id');
    await expect.poll(() => listTools(key), { timeout: 30_000 }).toEqual(['read_file', 'delete_file']);
    expect(await listTools(child)).toEqual(['read_file']);
    expect(await getCallStatus(keyByNewId, 'moved-delete_all')).toBe(200);
    expect(await getServer('new-id')).toMatchObject({ pending_tools: 1 });
    script.tools = TOOLS;
  });

  test('deleting a server removes it from grants, and widens none', async () => {
    const grantedEarly = await createKey('crm');
    const { server_id } = (await addServer('crm')).body;
    const createTeam = async (...mcp_servers: string[]) =>
      (await gateway.post('/team/new', { object_permission: { mcp_servers } })).body.team_id;
    const keys = [
      grantedEarly,
      await createKey(server_id),
      await gateway.createKey({ mcp_servers: ['crm'] }, { team_id: await createTeam('crm', 'named') }),
      await gateway.createKey({}, { team_id: await createTeam('crm') }),
      (await gateway.post('/key/child', { tools: ['crm-read_file'] })).body.key,
    ];
    for (const key of keys) expect(await listTools(key)).toContain('read_file');
    await gateway.request('DELETE', '/v1/mcp/server/crm');
    expect((await addServer('crm', { server_id, url: otherUpstream.url('files') })).status).toBe(201);
    for (const key of keys) expect(await listTools(key)).toEqual([]);
    expect((await gateway.get('/key/info', { key: keys[2] })).body.info.object_permission.mcp_servers).toEqual([]);
  });
});

describe('a stored credential', () => {
  test.each([
    ['auth_value', { auth_type: 'bearer_token', auth_value: 'secret' }, '***'],
    ['static_headers', { static_headers: { 'x-token': 'secret' } }, { 'x-token': '***' }],
    ['auth_value', { auth_type: 'bearer_token', auth_value: 'secret', http_api: true }, '***'],
  ])('in %s must be sent again when the origin changes', async (field, settings, masked) => {
    const { server_id } = (await addServer('secured', settings)).body;
    const moved = { server_id, url: otherUpstream.url('files') };
    const expected = { status: 400, text: expect.stringContaining(field) };
    expect(await updateServer(moved)).toMatchObject(expected);
    expect(await updateServer({ ...moved, [field]: masked })).toMatchObject(expected);
    expect(await gateway.post('/v1/mcp/server/test', moved)).toMatchObject(expected);
    expect((await updateServer({ server_id, url: `${upstream.url('files')}/v2` })).status).toBe(202);
    expect((await updateServer({ ...moved, ...settings })).status).toBe(202);
    await gateway.request('DELETE', '/v1/mcp/server/secured');
  });

  test('of an OAuth client must be sent again when token_url changes, and auth_type none deletes it', async () => {
    const credentials = { client_id: 'client', client_secret: 'secret' };
    const oauth = { auth_type: 'oauth2', oauth2_flow: 'client_credentials', token_url: upstream.url('token') };
    const { server_id } = (await addServer('oauth', { ...oauth, credentials })).body;
    expect((await updateServer({ server_id, token_url: otherUpstream.url('token') })).status).toBe(400);
    const { status, body } = await updateServer({ server_id, url: otherUpstream.url('files'), auth_type: 'none' });
    expect([status, body.client_secret, body.status]).toEqual([202, undefined, 'healthy']);
  });
});
