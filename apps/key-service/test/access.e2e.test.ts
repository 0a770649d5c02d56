import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { startToolgate, startUpstreams, createTextResult } from '@toolgate/testkit';
import * as fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { accessSettings, SEED, SERVER_NAMES, SERVERS, TOOL_NAMES, TOOLS } from './arbitraries.ts';

const INTERNAL_ADDRESS = '10.9.0.1';
const EXTERNAL_ADDRESS = '203.0.113.9';

let gateway, upstreams;
const slowCallRelease = Promise.withResolvers<void>();

beforeAll(async () => {
  const wait = { name: 'wait', run: () => slowCallRelease.promise.then(() => createTextResult('done')) };
  upstreams = await startUpstreams({
    ...Object.fromEntries(SERVER_NAMES.map((name) => [name, TOOLS])),
    slow: [wait],
    spare: TOOLS,
  });
  const mcp_servers = Object.fromEntries(
    SERVER_NAMES.map((name) => [name, { ...upstreams.config[name], ...SERVERS[name] }]),
  );
  mcp_servers.a.allowed_params = { write: ['text'] };
  gateway = await startToolgate({
    config: { mcp_servers, general_settings: { mcp_trusted_proxy_ranges: ['127.0.0.1'] } },
  });
  const listTools = async () =>
    (await gateway.get('/mcp-rest/tools/list', { headers: createForwardedHeaders('10.1.0.1') })).body.tools;
  await vi.waitUntil(
    async () => new Set((await listTools()).map(({ mcp_info }) => mcp_info.server_name)).size === SERVER_NAMES.length,
    20_000,
  );
});
afterAll(async () => {
  slowCallRelease.resolve();
  await gateway?.stop();
  await upstreams?.close();
});

async function requestOk(path, body, key?) {
  const reply = await gateway.post(path, body, { key });
  if (reply.status >= 300) throw new Error(`${path} returned ${reply.status}: ${reply.text}`);
  return reply.body;
}

const grantServers = (...mcp_servers) => ({ object_permission: { mcp_servers } });
const restrictTools = (mcp_tool_permissions, mcp_servers?) => ({
  object_permission: { mcp_tool_permissions, mcp_servers },
});
const createForwardedHeaders = (address, headers = {}) => ({ 'x-forwarded-for': address, ...headers });

/** The team's settings come last, so that a key can be granted more than its team. */
async function createKey({ key = {}, team, role }: any) {
  const team_id = team
    ? (await requestOk('/team/new', { ...grantServers('all-proxy-mcpservers'), scopes: ['danger'] })).team_id
    : undefined;
  const object_permission = { ...key.object_permission, mcp_tool_search_enabled: true };
  const created = await requestOk(role ? '/user/new' : '/key/generate', {
    ...key,
    team_id,
    object_permission,
    user_role: role,
  });
  if (team)
    await requestOk('/team/update', {
      scopes: null,
      ...team,
      team_id,
      object_permission: { mcp_servers: null, ...team.object_permission },
    });
  return { key: created.key, team_id };
}

const createVirtualCall = (name, args) => ({ name: 'mcp_tool_call', arguments: { tool_name: name, arguments: args } });
const createDirectCall = (name, args) => ({ name, arguments: args });

async function callOverRest(key, headers, call) {
  const reply = await gateway.post(
    '/mcp-rest/tools/call',
    { ...call, server_id: call.name === 'mcp_tool_call' ? undefined : call.name.split('-')[0] },
    { key, headers },
  );
  expect([200, 401, 403]).toContain(reply.status);
  return reply.status === 200 && !reply.body.isError;
}

async function callOverMcp(key, headers, call, path = '/mcp') {
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: call };
  const reply = await gateway.post(path, request, { key, headers: { ...headers, accept: 'application/json' } });
  expect([200, 401, 403]).toContain(reply.status);
  return reply.body.result !== undefined && !reply.body.result.isError;
}

const canCall = (key, name) => callOverRest(key, {}, createVirtualCall(name, {}));

const CASES: [name: string, setup: any, tool: string, allowed: boolean, rule: string][] = [
  ['no grant', {}, 'a-read', false, 'key.mcp_servers'],
  ['a granted server', { key: grantServers('a') }, 'a-wipe', true, 'key.mcp_servers'],
  ['another server', { key: grantServers('a') }, 'b-read', false, 'key.mcp_servers'],
  [
    'an access group',
    { key: { object_permission: { mcp_access_groups: ['red'] } } },
    'b-read',
    true,
    'key.mcp_access_groups',
  ],
  ['a server for all keys', {}, 'open-read', true, 'server.allow_all_keys'],
  ['no-mcp-servers', { key: grantServers('no-mcp-servers') }, 'open-read', false, 'key.mcp_servers'],
  ['an admin with no grant', { role: 'proxy_admin' }, 'a-read', true, 'role.proxy_admin'],
  ['an admin with a grant', { role: 'proxy_admin', key: grantServers('b') }, 'a-read', false, 'key.mcp_servers'],
  ['an admin viewer', { role: 'proxy_admin_viewer' }, 'a-read', false, 'key.mcp_servers'],
  ['inherited from the team', { team: grantServers('a') }, 'a-read', true, 'team.mcp_servers'],
  ['an empty list in a team', { key: grantServers(), team: grantServers('a') }, 'a-read', false, 'key.mcp_servers'],
  ['beyond the team', { key: grantServers('a', 'b'), team: grantServers('a') }, 'b-read', false, 'team.mcp_servers'],
  ['a team that sets nothing', { key: grantServers('a'), team: {} }, 'a-read', true, 'key.mcp_servers'],
  ['a listed tool', { key: restrictTools({ a: ['read'] }) }, 'a-read', true, 'key.mcp_servers'],
  ['an unlisted tool', { key: restrictTools({ a: ['read'] }) }, 'a-wipe', false, 'key.mcp_tool_permissions'],
  [
    'an empty tool list',
    { key: restrictTools({ a: [] }), team: restrictTools({ a: ['read'] }, ['a']) },
    'a-read',
    false,
    'key.mcp_tool_permissions',
  ],
  [
    'a tool list on an ungranted server',
    { key: restrictTools({ b: ['read'] }, ['a']) },
    'b-read',
    false,
    'key.mcp_servers',
  ],
  [
    "the team's tool list",
    { key: grantServers('a'), team: restrictTools({ a: ['read'] }, ['a']) },
    'a-write',
    false,
    'team.mcp_tool_permissions',
  ],
  ['outside allowed_tools', { key: grantServers('c') }, 'c-wipe', false, 'server.allowed_tools'],
  ['both allowed and disallowed', { key: grantServers('c') }, 'c-write', false, 'server.disallowed_tools'],
  ['read-only on a marked tool', { key: { ...grantServers('a'), read_only: true } }, 'a-read', true, 'key.mcp_servers'],
  [
    'read-only on an unmarked tool',
    { key: { ...grantServers('a'), read_only: true } },
    'a-write',
    false,
    'key.read_only',
  ],
  [
    "read-only on an admin's mark",
    { key: { ...grantServers('b'), read_only: true } },
    'b-write',
    true,
    'key.mcp_servers',
  ],
  ['a read-only team', { key: grantServers('a'), team: { read_only: true } }, 'a-write', false, 'team.read_only'],
  ['a missing scope', { key: grantServers('b') }, 'b-wipe', false, 'key.scopes'],
  ['a granted scope', { key: { ...grantServers('b'), scopes: ['danger'] } }, 'b-wipe', true, 'key.mcp_servers'],
  [
    'a scope that the team lost',
    { key: { ...grantServers('b'), scopes: ['danger'] }, team: { scopes: [] } },
    'b-wipe',
    false,
    'team.scopes',
  ],
  ['an internal server from inside', { key: grantServers('inner') }, 'inner-read', true, 'key.mcp_servers'],
  [
    'an internal server from outside',
    { role: 'proxy_admin', address: EXTERNAL_ADDRESS },
    'inner-read',
    false,
    'server.available_on_public_internet',
  ],
  [
    "a server's addresses, mapped",
    { key: grantServers('office'), address: '::ffff:10.1.2.3' },
    'office-read',
    true,
    'key.mcp_servers',
  ],
  [
    "a server's addresses, IPv6",
    { key: grantServers('office'), address: '2001:db8::7' },
    'office-read',
    true,
    'key.mcp_servers',
  ],
  ["outside a server's addresses", { key: grantServers('office') }, 'office-read', false, 'server.allowed_ips'],
  [
    "outside a key's addresses",
    { key: { ...grantServers('a'), allowed_ips: [EXTERNAL_ADDRESS] } },
    'a-read',
    false,
    'key.allowed_ips',
  ],
  [
    "outside a team's addresses",
    { key: grantServers('a'), team: { allowed_ips: ['10.0.0.0/16'] } },
    'a-read',
    false,
    'team.allowed_ips',
  ],
  ['a blocked key', { key: { ...grantServers('a'), blocked: true } }, 'a-read', false, 'key.blocked'],
  ['a blocked team', { key: grantServers('a'), team: { blocked: true } }, 'a-read', false, 'team.blocked'],
  ['an expired key', { key: { ...grantServers('a'), duration: '0s' } }, 'a-read', false, 'key.expires'],
];

test.each(CASES)(
  '%s: the same over MCP and REST, direct and through mcp_tool_call, and explained',
  async (_name, setup, tool, allowed, rule) => {
    const { key } = await createKey(setup);
    const address = setup.address ?? INTERNAL_ADDRESS;
    const before = upstreams.calls.length;
    const results = [callOverRest, callOverMcp].flatMap((callTool) =>
      [createDirectCall, createVirtualCall].map((createCall) =>
        callTool(key, createForwardedHeaders(address), createCall(tool, {})),
      ),
    );
    expect(await Promise.all(results)).toEqual(Array(4).fill(allowed));
    expect(upstreams.calls.length - before).toBe(allowed ? 4 : 0);
    expect(await requestOk('/key/explain', { key, tool, address })).toMatchObject({ allowed, rule });
  },
);

test('arguments outside allowed_params are rejected on every interface', async () => {
  const { key } = await createKey({ key: grantServers('a') });
  for (const [args, allowed] of [
    [{ text: 'hi' }, true],
    [{ text: 'hi', sudo: true }, false],
  ]) {
    const results = [callOverRest, callOverMcp].flatMap((callTool) =>
      [createDirectCall, createVirtualCall].map((createCall) => callTool(key, {}, createCall('a-write', args))),
    );
    expect(await Promise.all(results)).toEqual(Array(4).fill(allowed));
  }
});

test('a scoped URL or x-mcp-servers narrows, and never widens', async () => {
  const { key } = await createKey({ key: grantServers('a', 'b') });
  const scopes = [
    [{}, '/mcp/a,c'],
    [{}, '/a/mcp'],
    [{ 'x-mcp-servers': 'a,c' }, '/mcp'],
  ] as const;
  for (const [headers, path] of scopes) {
    const results = ['a-read', 'b-read', 'c-read'].map((tool) =>
      callOverMcp(key, headers, createVirtualCall(tool, {}), path),
    );
    expect(await Promise.all(results)).toEqual([true, false, false]);
  }
});

test('what a key can list, find and call are the same, and a restriction never widens them', async () => {
  const restrictions = fc.oneof(
    fc.constantFrom({ read_only: true }, { scopes: [] }, grantServers(), { allowed_ips: [INTERNAL_ADDRESS] }),
    fc.constantFrom(...SERVER_NAMES).map((server) => ({ server })),
  );
  const sizes = new Set();

  async function listAccess(key, headers) {
    const setFlag = (mcp_tool_search_enabled) =>
      requestOk('/key/update', { key, object_permission: { mcp_tool_search_enabled } });
    await setFlag(false);
    const listed = ((await gateway.get('/mcp-rest/tools/list', { key, headers })).body.tools ?? [])
      .map(({ tool_name }) => tool_name)
      .toSorted();
    await setFlag(true);
    const search = await gateway.post(
      '/mcp-rest/tools/call',
      { name: 'mcp_tool_search', arguments: { query: 'fixture', top_k: 100 } },
      { key, headers },
    );
    const found = JSON.parse(search.body.content?.[0].text ?? '[]')
      .map(({ name }) => name)
      .toSorted();
    const results = await Promise.all(
      TOOL_NAMES.map((name) => callOverRest(key, headers, createVirtualCall(name, {}))),
    );
    expect({ found, called: TOOL_NAMES.filter((_name, index) => results[index]).toSorted() }).toEqual({
      found: listed,
      called: listed,
    });
    sizes.add(listed.length);
    return listed;
  }

  const addresses = fc.constantFrom(INTERNAL_ADDRESS, EXTERNAL_ADDRESS, '10.1.0.1');
  const property = fc.property(
    accessSettings,
    fc.option(accessSettings, { freq: 2 }),
    addresses,
    restrictions,
    async (settings, team, address, restriction: any) => {
      const { key, team_id } = await createKey({ key: settings, team });
      const before = await listAccess(key, createForwardedHeaders(address));
      const level = team ?? settings;
      const lists = level.object_permission?.mcp_tool_permissions ?? {};
      const stricter = { ...lists, [restriction.server]: (lists[restriction.server] ?? ['read']).slice(0, 1) };
      const change = restriction.server ? restrictTools(stricter) : restriction;
      // Emptying the list of a key that denies every server would give it those that all keys get.
      fc.pre(
        !(change.object_permission?.mcp_servers && level.object_permission?.mcp_servers?.includes('no-mcp-servers')),
      );
      await (team ? requestOk('/team/update', { team_id, ...change }) : requestOk('/key/update', { key, ...change }));
      expect(before).toEqual(expect.arrayContaining(await listAccess(key, createForwardedHeaders(address))));
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 25, endOnFailure: true });
  expect(sizes.size).toBeGreaterThan(5);
});

test('on one connection, each change applies to the next request', async () => {
  const key = await gateway.createKey({ mcp_servers: ['a'] });
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit }));
  const callBothServers = async () =>
    Promise.all(['a-read', 'b-read'].map(async (name) => !(await client.callTool({ name })).isError));
  expect(await callBothServers()).toEqual([true, false]);
  await requestOk('/key/update', { key, ...grantServers('a', 'b') });
  expect(await callBothServers()).toEqual([true, true]);
  await requestOk('/key/update', { key, ...grantServers('b') });
  expect(await callBothServers()).toEqual([false, true]);
  await requestOk('/key/delete', { keys: [key] });
  await expect(client.callTool({ name: 'b-read' })).rejects.toThrow(/401|Invalid proxy server token|nauthorized/);
  await client.close();
});

test('grants and restrictions follow a server through a rename, and ignore another server that takes its name', async () => {
  const add = () =>
    requestOk('/v1/mcp/server', { server_name: 'spare', transport: 'http', url: upstreams.url('spare') });
  const { server_id } = await add();
  const { key } = await createKey({ key: restrictTools({ spare: ['read'] }) });
  expect(
    (await gateway.request('PUT', '/v1/mcp/server', { body: { server_id, server_name: 'moved', alias: 'moved' } }))
      .status,
  ).toBe(202);
  await add();
  expect(await Promise.all(['moved-read', 'moved-wipe', 'spare-read'].map((tool) => canCall(key, tool)))).toEqual([
    true,
    false,
    false,
  ]);
  expect((await gateway.get('/key/info', { key })).body.info.object_permission.mcp_servers).toEqual(['spare']);
});

test('a restriction stays on every server that has had its name since it was set', async () => {
  const body = { transport: 'http', url: upstreams.url('spare'), mcp_access_groups: ['pool'] };
  const add = (server_id, server_name) => requestOk('/v1/mcp/server', { ...body, server_id, server_name });
  const rename = async (server_id, server_name) =>
    expect((await gateway.request('PUT', '/v1/mcp/server', { body: { server_id, server_name } })).status).toBe(202);
  const remove = (id) => gateway.request('DELETE', `/v1/mcp/server/${id}`);
  const grant = { mcp_access_groups: ['pool'], mcp_tool_permissions: { store: ['read'] } };
  const createRestrictedKey = async () => (await createKey({ key: { object_permission: grant } })).key;
  const listAccess = (key, server) => Promise.all(['read', 'wipe'].map((tool) => canCall(key, `${server}-${tool}`)));

  await add('first', 'store');
  const key = await createRestrictedKey();
  const { key: teamKey } = await createKey({ team: { object_permission: grant } });
  const limited = await createKey({ key: { object_permission: grant, mcp_rpm_limit: { store: 1 } } });
  await remove('first');
  await add('second', 'store');
  await rename('second', 'depot');
  expect([await listAccess(key, 'depot'), await listAccess(teamKey, 'depot')]).toEqual([
    [true, false],
    [true, false],
  ]);
  const read = async () => (await gateway.callTool(limited.key, 'depot-read', {})).status;
  expect([await read(), await read(), await read()]).toContain(429);

  await remove('second');
  await add('second', 'depot');
  await add('third', 'store');
  await requestOk('/key/update', { key, object_permission: grant });
  expect(await listAccess(key, 'depot')).toEqual([true, false]);

  const later = await createRestrictedKey();
  expect(await listAccess(later, 'depot')).toEqual([true, true]);
  await rename('third', 'shed');
  await rename('second', 'store');
  await rename('second', 'depot');
  expect(await listAccess(later, 'depot')).toEqual([true, false]);
  await Promise.all(['second', 'third'].map(remove));
});

describe('a child key', () => {
  const requestChildKey = (key, tools, fields = {}) =>
    gateway.post('/key/child', { tools, mcp_tool_search_enabled: true, ...fields }, { key });
  const createChildKey = async (key, tools, fields?) => (await requestChildKey(key, tools, fields)).body.key;

  test("has its named tools, within its parent's access at the time of use", async () => {
    const { key: parent } = await createKey({ key: grantServers('a', 'b') });
    const key = await createChildKey(parent, ['a-read', 'b-read'], { mcp_tool_search_enabled: undefined });
    const listTools = async () =>
      (await gateway.get('/mcp-rest/tools/list', { key })).body.tools.map(({ tool_name }) => tool_name);
    expect(await listTools()).toEqual(['a-read', 'b-read']);
    expect(
      await Promise.all(
        ['a-read', 'a-wipe', 'open-read'].map((tool) => callOverMcp(key, {}, createDirectCall(tool, {}))),
      ),
    ).toEqual([true, false, false]);
    await requestOk('/key/update', { key: parent, ...grantServers('b', 'c') });
    expect(await listTools()).toEqual(['b-read']);
  });

  test('cannot exceed or outlive its parent, in any generation', async () => {
    const { key: parent } = await createKey({ key: { ...grantServers('a'), duration: '10m' } });
    const key = await createChildKey(parent, ['a-read']);
    const rejections = [
      await requestChildKey(parent, ['b-read']),
      await requestChildKey(parent, ['ghost-read']),
      await requestChildKey(key, ['a-wipe']),
      await requestChildKey(key, ['agent:any']),
    ];
    expect(rejections.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect((await requestChildKey(parent, ['a-read'], { duration: '2d' })).status).toBe(400);
    const grandchild = (await requestChildKey(key, ['a-read'], { duration: '5h' })).body;
    expect(grandchild.expires).toBe((await gateway.get('/key/info', { key: parent })).body.info.expires);
    expect((await gateway.get(`/key/list?parent=${parent}`, { key: parent })).body.total_count).toBe(2);
  });

  test.each([
    ['blocked', '/key/block', (key) => ({ key })],
    ['deleted', '/key/delete', (key) => ({ keys: [key] })],
    ['expired', '/key/update', (key) => ({ key, duration: '0s' })],
    ['regenerated', '/key/regenerate', (key) => ({ key })],
  ])('ends when its parent is %s, and so do its child keys', async (_how, route, body) => {
    const { key: parent } = await createKey({ key: grantServers('a') });
    const key = await createChildKey(parent, ['a-read']);
    const keys = [key, await createChildKey(key, ['a-read'])];
    expect(await Promise.all(keys.map((each) => canCall(each, 'a-read')))).toEqual([true, true]);
    await requestOk(route, body(parent));
    expect(await Promise.all(keys.map((each) => canCall(each, 'a-read')))).toEqual([false, false]);
  });

  test('of an admin has no role, and can be revoked by its parent', async () => {
    const { key: admin } = await createKey({ role: 'proxy_admin' });
    for (const parent of [gateway.masterKey, admin]) {
      const key = await createChildKey(parent, ['a-read']);
      const grandchild = await createChildKey(key, ['a-read']);
      expect([await canCall(grandchild, 'a-read'), await canCall(key, 'a-wipe')]).toEqual([true, false]);
      const attempts = [
        ['/key/generate', {}],
        ['/team/new', {}],
        ['/key/regenerate', { key: admin }],
        ['/key/delete', { keys: [admin] }],
      ];
      for (const [route, body] of attempts)
        expect([401, 403]).toContain((await gateway.post(route, body, { key })).status);
      await requestOk('/key/delete', { keys: [grandchild] }, key);
      expect(await canCall(grandchild, 'a-read')).toBe(false);
    }
  });
});

test('agents and skills are explained, and delegated to a child key by name', async () => {
  await requestOk('/v1/agents', {
    agent_name: 'scout',
    agent_access_groups: ['field'],
    agent_card_params: { name: 'Scout', url: upstreams.url('spare') },
  });
  const { key } = await createKey({
    role: 'internal_user',
    key: { object_permission: { agent_access_groups: ['field'] } },
  });
  for (const name of ['notes', 'diary'])
    await requestOk('/v1/skills', { display_title: name, description: 'Keeps notes', instructions: 'Write.' }, key);
  const { key: child } = await requestOk('/key/child', { tools: ['skill:notes'] }, key);
  const { key: unrelatedKey } = await createKey({});

  const cases = [
    [key, 'agent:scout', true, 'key.agents'],
    [key, 'skill:notes', true, 'skill.owner'],
    [key, 'agent:nobody', false, 'tool.unknown'],
    [child, 'agent:scout', false, 'key.tools'],
    [child, 'skill:diary', false, 'key.tools'],
    [unrelatedKey, 'skill:notes', false, 'key.skills'],
  ];
  for (const [subjectKey, tool, allowed, rule] of cases)
    expect(await requestOk('/key/explain', { key: subjectKey, tool })).toMatchObject({ allowed, rule });
  expect(await gateway.search(child, 'notes', { tool: 'skill_search' })).toMatchObject([{ tool_name: 'skill:notes' }]);
});

describe('limits', () => {
  const getStatuses = async (keys, tool = 'a-read') => {
    const found = [];
    for (const key of keys) found.push((await gateway.callTool(key, tool)).status);
    return found;
  };

  test('rpm_limit counts searches and children, and returns 429 with retry-after', async () => {
    const { key } = await createKey({ key: { ...grantServers('a'), rpm_limit: 3 } });
    const child = await requestOk('/key/child', { tools: ['a-read'], mcp_tool_search_enabled: true }, key);
    await gateway.search(key, 'fixture');
    expect(await getStatuses([key, child.key, child.key])).toEqual([200, 200, 429]);
    const rejected = await gateway.callTool(key, 'a-read');
    expect(rejected.text).toContain('Rate limit exceeded for');
    expect(Number(rejected.headers.get('retry-after'))).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
    const { key: renewed } = await requestOk('/key/regenerate', { key }, key);
    expect(await getStatuses([renewed])).toEqual([429]);
  });

  test('mcp_rpm_limit applies to one server, and a rejected call does not count against the team', async () => {
    const { team_id } = await requestOk('/team/new', { ...grantServers('a', 'b'), rpm_limit: 3 });
    const [first, second] = [
      await gateway.createKey({ mcp_tool_search_enabled: true }, { team_id, mcp_rpm_limit: { a: 1 } }),
      await gateway.createKey({ mcp_tool_search_enabled: true }, { team_id }),
    ];
    expect(await getStatuses([first, first, first])).toEqual([200, 429, 429]);
    expect(await getStatuses([first, second, second], 'b-read')).toEqual([200, 200, 429]);
  });

  test('naming a server by its id does not give an owner a new mcp_rpm_limit window', async () => {
    const { key } = await createKey({ key: { ...grantServers('a'), mcp_rpm_limit: { a: 1 } } });
    expect(await getStatuses([key])).toEqual([200]);
    const { server_id } = (await gateway.get('/v1/mcp/server/a')).body;
    await requestOk('/key/update', { key, mcp_rpm_limit: { [server_id]: 1 } }, key);
    expect(await getStatuses([key])).toEqual([429]);
  });

  test('a call counts once against a server that mcp_rpm_limit names twice, and the lower limit applies', async () => {
    const { server_id } = (await gateway.get('/v1/mcp/server/a')).body;
    const { key } = await createKey({ key: { ...grantServers('a'), mcp_rpm_limit: { a: 2, [server_id]: 3 } } });
    expect(await getStatuses([key, key, key])).toEqual([200, 200, 429]);
  });

  test('max_parallel_requests allows that many, and frees each slot', async () => {
    await requestOk('/v1/mcp/server', { server_name: 'slow', transport: 'http', url: upstreams.url('slow') });
    const { key } = await createKey({ key: { ...grantServers('slow'), max_parallel_requests: 2 } });
    const results: number[] = [];
    const calls = Array.from({ length: 6 }, async () =>
      results.push((await gateway.callTool(key, 'slow-wait')).status),
    );
    await expect.poll(() => results).toEqual([429, 429, 429, 429]);
    slowCallRelease.resolve();
    await Promise.all(calls);
    expect([...results.slice(4), ...(await getStatuses([key, key, key], 'slow-wait'))]).toEqual(Array(5).fill(200));
  });
});

test('calls and denials are logged without their arguments, and each key sees only its own', async () => {
  const { key } = await createKey({ key: { ...restrictTools({ a: ['write'] }), key_alias: 'logged' } });
  for (const tool of ['a-write', 'a-write', 'a-wipe', 'bad\0\ud800-name'])
    await gateway.callTool(key, tool, { text: 'private words' });
  await expect.poll(async () => (await gateway.get('/audit/calls', { key })).body.calls.length).toBe(4);

  const first = await gateway.get(`/audit/calls?key=${key}&limit=3`);
  const rest = await gateway.get(`/audit/calls?key=${key}&cursor=${first.body.next_cursor}`);
  const calls = [...first.body.calls, ...rest.body.calls];
  expect(calls.map(({ tool, outcome }) => `${tool} ${outcome}`).toSorted()).toEqual([
    'a-wipe denied',
    'a-write ok',
    'a-write ok',
    'bad\uFFFD\uFFFD-name denied',
  ]);
  expect(calls[0]).toMatchObject({ key_alias: 'logged', address: '127.0.0.1', duration_ms: expect.any(Number) });
  expect(first.text + rest.text).not.toContain('private words');
  expect((await gateway.get('/audit/calls?outcome=denied,failed', { key })).body.calls).toHaveLength(2);
  expect((await gateway.get('/audit/calls?key=master_key', { key })).status).toBe(403);

  const own = (await gateway.get('/audit/statistics', { key })).body;
  expect(own).toMatchObject({
    total: { calls: 4, denied: 2, errors: 0 },
    top_tools: [{ tool: 'a-write', calls: 2 }, {}, {}],
  });
  const all = (await gateway.get('/audit/statistics')).body;
  expect(all.total.calls - all.total.denied - all.total.errors).toBe(upstreams.calls.length);
  expect(all.buckets.reduce((sum, bucket) => sum + bucket.calls, 0)).toBe(all.total.calls);
});

test('a rejected key is logged, once for each cause and address', async () => {
  const { key } = await createKey({ key: { allowed_ips: [INTERNAL_ADDRESS] } });
  const sendRequests = (address) =>
    Promise.all([1, 2, 3].map(() => gateway.get('/key/whoami', { key, headers: createForwardedHeaders(address) })));
  await sendRequests(EXTERNAL_ADDRESS);
  await requestOk('/key/block', { key });
  await sendRequests(INTERNAL_ADDRESS);
  const listLoggedCalls = async () =>
    (await gateway.get(`/audit/calls?key=${key}`)).body.calls.map(({ code, address }) => `${code} ${address}`);
  await expect
    .poll(listLoggedCalls)
    .toEqual([`unauthenticated ${INTERNAL_ADDRESS}`, `address_denied ${EXTERNAL_ADDRESS}`]);
});
