import { hash } from 'node:crypto';
import { createTestDatabase, runToolgate, startToolgate, startUpstreams } from '@toolgate/testkit';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { decrypt, decryptMap } from '../src/commands/import-litellm/decrypt.ts';

// Made with PyNaCl and Python's cryptography, which LiteLLM uses.
const SALT_KEY = 'sk-salt';
const SECRETBOX = '94MYsOmNzTqmsm_4rfBIcimB66Aaf_kUnpPdvXNYY3VbnMc0fJxokRoOolaRWqF0hbBwAwxR';
const GCM_V2 = 'v2:gcm:fLpcGzcr9V-Og0ypGP4tCMabaFzF2ouu4N54WV1quz8_GeVZ9xO1M7zl';
const GCM_V3 = 'v3:gcm:fLpcGzcr9V-Og0ypSzFJ5xjHSXRjVLKy1hliUMx2TDdllbCc2U1Ch4Tc_wQ1JzY=';

const LIST = `text[] DEFAULT '{}'`;
const TABLES = `
  CREATE TABLE "LiteLLM_VerificationToken" (token text PRIMARY KEY, key_name text, key_alias text, expires timestamp(3), blocked boolean,
    user_id text, team_id text, project_id text, organization_id text, rpm_limit bigint, tpm_limit bigint, max_budget float8, models ${LIST}, allowed_routes ${LIST},
    allowed_ips ${LIST}, tpd_limit bigint,
    metadata jsonb DEFAULT '{}', object_permission_id text, created_at timestamp(3) DEFAULT now());
  CREATE TABLE "LiteLLM_TeamTable" (team_id text PRIMARY KEY, members_with_roles jsonb DEFAULT '{}', blocked boolean, object_permission_id text,
    organization_id text, metadata jsonb DEFAULT '{}');
  CREATE TABLE "LiteLLM_UserTable" (user_id text PRIMARY KEY, user_role text, max_budget float8, object_permission_id text);
  CREATE TABLE "LiteLLM_ObjectPermissionTable" (object_permission_id text PRIMARY KEY, mcp_servers ${LIST}, mcp_access_groups ${LIST},
    mcp_tool_permissions jsonb, mcp_toolsets ${LIST}, agents ${LIST}, mcp_tool_search_enabled boolean);
  CREATE TABLE "LiteLLM_MCPServerTable" (server_id text PRIMARY KEY, server_name text, alias text, url text, transport text, auth_type text,
    credentials jsonb DEFAULT '{}', static_headers jsonb DEFAULT '{}', mcp_access_groups ${LIST}, allowed_tools ${LIST});
  CREATE TABLE "LiteLLM_AgentsTable" (agent_id text PRIMARY KEY, agent_name text, agent_card_params jsonb, litellm_params jsonb,
    rpm_limit int);
  CREATE TABLE "LiteLLM_BudgetTable" (budget_id text PRIMARY KEY, max_budget float8, rpm_limit bigint, allowed_models ${LIST});
  CREATE TABLE "LiteLLM_TeamMembership" (user_id text, team_id text, budget_id text, PRIMARY KEY (user_id, team_id));
  CREATE TABLE "LiteLLM_ProjectTable" (project_id text PRIMARY KEY, budget_id text);
  CREATE TABLE "LiteLLM_OrganizationTable" (organization_id text PRIMARY KEY, budget_id text);`;

const getSecret = (name) => `sk-litellm-key-${name}`;
const hashKey = (name) => hash('sha256', getSecret(name));

let gateway, upstreams, litellm, databaseUrl;

async function insert(table, row) {
  const columns = Object.keys(row).join(', ');
  const name = `"LiteLLM_${table}"`;
  await litellm.query(
    `INSERT INTO ${name} (${columns}) SELECT ${columns} FROM json_populate_record(null::${name}, $1)`,
    [JSON.stringify(row)],
  );
}

async function insertPermission(id, permission) {
  await insert('ObjectPermissionTable', { object_permission_id: id, ...permission });
  return { object_permission_id: id };
}

const addKey = async (name, permission, fields = {}) =>
  insert('VerificationToken', {
    token: hashKey(name),
    key_alias: name,
    ...(await insertPermission(name, permission)),
    ...fields,
  });

async function runImport(...flags) {
  const env = { LITELLM_MASTER_KEY: gateway.masterKey, LITELLM_SALT_KEY: SALT_KEY, TZ: 'Asia/Tokyo' };
  return runToolgate(['import', 'litellm', databaseUrl, '--url', gateway.url, ...flags], env);
}

async function listAccessibleTools(name) {
  const { status, body } = await gateway.get('/mcp-rest/tools/list', { key: getSecret(name) });
  return status === 200
    ? body.tools
        .map((tool) => tool.tool_name ?? tool.name)
        .toSorted()
        .join(' ')
    : status;
}

beforeAll(async () => {
  const tools = [{ name: 'read' }, { name: 'write' }];
  upstreams = await startUpstreams({ crm: tools, wiki: tools, files: tools });
  gateway = await startToolgate({ mode: 'embedded', config: { mcp_servers: { files: upstreams.config.files } } });
  databaseUrl = await createTestDatabase();
  litellm = new Client(databaseUrl);
  await litellm.connect();
  await litellm.query(TABLES);

  const createServerRow = (name) => ({
    server_id: `${name}-id`,
    server_name: name,
    alias: name,
    url: upstreams.url(name),
    transport: 'http',
  });
  await insert('MCPServerTable', {
    ...createServerRow('crm'),
    auth_type: 'bearer_token',
    credentials: { auth_value: SECRETBOX },
    static_headers: GCM_V3,
  });
  await insert('MCPServerTable', { ...createServerRow('wiki'), mcp_access_groups: ['docs'] });
  await insert('MCPServerTable', { server_id: 'files-id', server_name: 'files', transport: 'stdio' });
  await insert('AgentsTable', {
    agent_id: 'agent-id',
    agent_name: 'scout',
    rpm_limit: 30,
    agent_card_params: { name: 'Scout', description: 'Scouts ahead', url: upstreams.url('scout') },
  });
  await insert('UserTable', { user_id: 'ann', user_role: 'internal_user' });
  await insert('UserTable', {
    user_id: 'capped',
    ...(await insertPermission('capped-user', { mcp_servers: ['wiki-id'] })),
  });
  const teamPermission = {
    mcp_servers: ['crm-id', 'wiki-id'],
    mcp_tool_permissions: { 'crm-id': ['read'], 'wiki-id': [] },
  };
  await insert('TeamTable', {
    team_id: 'sales',
    members_with_roles: [{ user_id: 'ann', role: 'admin' }],
    ...(await insertPermission('sales', teamPermission)),
  });

  await addKey('inherits', {}, { team_id: 'sales', user_id: 'ann' });
  await addKey('empty-list', { mcp_tool_permissions: { 'crm-id': [] } }, { team_id: 'sales' });
  await addKey('by-tools', { mcp_tool_permissions: JSON.stringify({ 'crm-id': ['write'] }) });
  await addKey(
    'by-group',
    { mcp_access_groups: ['docs'] },
    { tpm_limit: 1, max_budget: 0, models: ['gpt'], allowed_routes: ['llm_api_routes'] },
  );
  await addKey('stdio', { mcp_servers: ['files-id'] }, { expires: '2999-01-01T12:00:00' });
  await addKey('searcher', { mcp_tool_search_enabled: true, agents: ['agent-id'] });
  await addKey('toolset', { mcp_toolsets: ['picked'] }, { team_id: 'sales' });
  await addKey('capped', { mcp_servers: ['crm-id'] }, { user_id: 'capped' });
  await addKey('session', {}, { team_id: 'litellm-dashboard' });
});
afterAll(async () => {
  await litellm?.end();
  await gateway?.stop();
  await upstreams?.close();
});

test("credentials decrypt in each of LiteLLM's formats, and only with its key", () => {
  expect([SECRETBOX, GCM_V2].map((value) => decrypt(value, SALT_KEY))).toEqual(['upstream-token', 'upstream-token']);
  expect(decryptMap(GCM_V3, SALT_KEY)).toEqual({ 'x-tenant': 'acme' });
  expect(() => decrypt(SECRETBOX, 'sk-other')).toThrow('LITELLM_SALT_KEY');
});

test("a dry run shows each key's access before and after, and changes nothing", async () => {
  const { code, output } = await runImport('--dry-run');
  expect({ code, output }).toMatchObject({ code: 0 });
  expect(output).toContain('(inherits): created\n  before: crm(read), wiki\n  after:  the same');
  expect(output).toContain('(capped): created\n  It is imported as blocked: its user has grants that cap it.');
  expect(output).toContain('keys whose access differs: 2');
  expect([
    (await gateway.get('/key/list')).body.total_count,
    (await gateway.get('/v1/mcp/server')).body.length,
  ]).toEqual([0, 1]);
});

test('existing keys keep working and can use the same tools', async () => {
  const { code, output } = await runImport();
  expect({ code, output }).toMatchObject({ code: 0 });
  const expected = {
    inherits: 'crm-read wiki-read wiki-write',
    'empty-list': 'crm-read',
    'by-tools': 'crm-write',
    'by-group': 'wiki-read wiki-write',
    stdio: 'files-read files-write',
    toolset: 401,
    capped: 401,
    session: 401,
  };
  for (const [name, tools] of Object.entries(expected))
    await expect.poll(() => listAccessibleTools(name), { message: name }).toBe(tools);

  await gateway.post('/mcp-rest/tools/call', { server_id: 'crm-id', name: 'read' }, { key: getSecret('inherits') });
  expect(upstreams.calls.at(-1).headers).toMatchObject({ authorization: 'Bearer upstream-token', 'x-tenant': 'acme' });
  expect((await gateway.get('/v1/agents/scout')).body.rpm_limit).toBe(30);
  expect(await gateway.search(getSecret('searcher'), 'scouts', { tool: 'agent_search' })).toMatchObject([
    { agent_id: 'agent-id' },
  ]);
  const getKeyInfo = async (name) => (await gateway.get(`/key/info?key=${hashKey(name)}`)).body.info;
  expect((await getKeyInfo('toolset')).metadata.blocked_by_import).toEqual(['it has mcp_toolsets']);
  expect(await getKeyInfo('by-group')).toMatchObject({ models: ['gpt'], max_budget: 0, tpm_limit: 1 });
  expect((await getKeyInfo('stdio')).expires).toBe('2999-01-01T12:00:00.000Z');
  expect((await gateway.get('/key/whoami', { key: getSecret('inherits') })).body.teams).toEqual([
    { team_id: 'sales', role: 'admin' },
  ]);
});

test("a repeated import applies LiteLLM's revocations and keeps Toolgate's", async () => {
  const native = await gateway.createKey({});
  await gateway.post('/key/delete', { keys: [hashKey('stdio')] });
  await gateway.post('/key/block', { key: hashKey('by-group') });
  await litellm.query(`
    DELETE FROM "LiteLLM_VerificationToken" WHERE key_alias = 'by-tools';
    UPDATE "LiteLLM_VerificationToken" SET blocked = true WHERE key_alias = 'empty-list';
    UPDATE "LiteLLM_VerificationToken" SET rpm_limit = 99 WHERE key_alias IN ('stdio', 'by-group');
    UPDATE "LiteLLM_MCPServerTable" SET allowed_tools = '{read}' WHERE server_name = 'wiki';
    DELETE FROM "LiteLLM_MCPServerTable" WHERE server_name = 'crm';
    DELETE FROM "LiteLLM_AgentsTable"`);
  const { code, stdout } = await runImport('--json');
  expect({ code, stdout }).toMatchObject({ code: 0 });
  expect(JSON.parse(stdout).find(({ name }) => name === 'inherits').outcome).toBe('unchanged');
  expect(
    await Promise.all(['by-tools', 'empty-list', 'stdio', 'by-group', 'inherits'].map(listAccessibleTools)),
  ).toEqual([401, 401, 401, 401, 'wiki-read']);
  expect((await gateway.get('/v1/agents')).body).toEqual([]);
  expect((await gateway.get('/key/whoami', { key: native })).status).toBe(200);
});

test('a budget that is set above a key or team becomes its own', async () => {
  for (const amount of [1, 2, 3]) await insert('BudgetTable', { budget_id: `b${amount}`, max_budget: amount });
  await insert('BudgetTable', { budget_id: 'own', max_budget: 4, rpm_limit: 7, allowed_models: ['gpt'] });
  await insert('ProjectTable', { project_id: 'project', budget_id: 'b1' });
  await insert('OrganizationTable', { organization_id: 'org', budget_id: 'b2' });
  await insert('UserTable', { user_id: 'bob', max_budget: 5 });
  await insert('TeamTable', { team_id: 'labs', organization_id: 'org', metadata: { team_member_budget_id: 'b3' } });
  await insert('TeamMembership', { user_id: 'bob', team_id: 'labs', budget_id: 'own' });
  await insert('TeamMembership', { user_id: 'bob', team_id: 'sales' });
  const cases = [
    [{ project_id: 'project' }, { max_budget: 1 }],
    [{ organization_id: 'org' }, { max_budget: 2 }],
    [{ user_id: 'ann', team_id: 'labs' }, { max_budget: 3 }],
    [
      { user_id: 'bob', team_id: 'labs' },
      { max_budget: 4, rpm_limit: 7, models: ['gpt'] },
    ],
    [{ user_id: 'bob' }, { max_budget: 5 }],
    [{ user_id: 'bob', team_id: 'sales' }, { max_budget: null }],
    [
      { tpd_limit: 9, allowed_ips: ['10.0.0.0/8'] },
      { tpd_limit: 9, allowed_ips: ['10.0.0.0/8'] },
    ],
    [{}, { models: ['all-proxy-models'] }],
  ];
  for (const [index, [fields]] of cases.entries()) await addKey(`budget${index}`, {}, fields);
  expect(await runImport()).toMatchObject({ code: 0 });
  expect((await gateway.get('/team/info?team_id=labs')).body.team_info.models).toEqual(['all-proxy-models']);
  for (const [index, [, expected]] of cases.entries()) {
    const { info } = (await gateway.get(`/key/info?key=${hashKey(`budget${index}`)}`)).body;
    expect({ max_budget: null, ...info }).toMatchObject(expected);
  }
  expect((await gateway.get('/team/info?team_id=labs')).body.team_info.max_budget).toBe(2);
});

test('a key does not take the role of a user who was created in Toolgate', async () => {
  await gateway.post('/user/new', { user_id: 'root', user_role: 'proxy_admin' });
  await insert('UserTable', { user_id: 'root', user_role: 'internal_user' });
  await addKey('same-user-id', {}, { user_id: 'root' });
  const { code, output } = await runImport();
  expect([code, await listAccessibleTools('same-user-id')]).toEqual([1, 401]);
  expect(output).toContain('user root: conflict');
});

test('every server column is imported, known to be harmless, or fails the server by name', async () => {
  await litellm.query(`ALTER TABLE "LiteLLM_MCPServerTable" ADD authorization_url text, ADD timeout float,
    ADD pinned_tools jsonb DEFAULT '{}', ADD oauth_identity_binding jsonb, ADD instructions text,
    ADD env_vars jsonb DEFAULT '"[]"', ADD future_flag boolean DEFAULT false, ADD created_at timestamp DEFAULT now()`);
  const createRow = (name) => ({ server_id: name, server_name: name, url: upstreams.url('wiki'), transport: 'http' });
  await insert('MCPServerTable', { ...createRow('plain'), timeout: 9, instructions: 'Search first.' });
  await insert('MCPServerTable', { ...createRow('pinned'), pinned_tools: { read: {} } });
  await insert('MCPServerTable', { ...createRow('bound'), oauth_identity_binding: { mode: 'enforce' } });
  await insert('MCPServerTable', {
    ...createRow('personal'),
    auth_type: 'oauth2',
    authorization_url: upstreams.url('authorize'),
  });
  for (const flags of [['--dry-run'], []]) {
    const report = JSON.parse((await runImport('--json', ...flags)).stdout);
    expect(report.filter(({ kind, outcome }) => kind === 'servers' && outcome === 'failed')).toMatchObject([
      { name: 'bound', reason: expect.stringContaining('oauth_identity_binding') },
    ]);
  }
  const getServer = async (name) => (await gateway.get(`/v1/mcp/server/${name}`)).body;
  expect(await getServer('plain')).toMatchObject({ timeout: 9, tool_count: 2 });
  expect((await getServer('pinned')).pinned_tools).toEqual({ read: {} });
  expect((await getServer('personal')).oauth2_flow).toBe('authorization_code');
});

test('a repeated import keeps local changes to an agent, and restores no server or agent that was deleted in Toolgate', async () => {
  await litellm.query('ALTER TABLE "LiteLLM_AgentsTable" ADD enabled boolean DEFAULT true');
  const card = { name: 'Agent', url: upstreams.url('agent') };
  for (const id of ['edited', 'removed', 'disabled'])
    await insert('AgentsTable', { agent_id: id, agent_name: id, agent_card_params: card, enabled: id !== 'disabled' });
  await runImport();
  await gateway.request('PATCH', '/v1/agents/edited', { body: { rpm_limit: 1 } });
  for (const path of ['/v1/agents/removed', '/v1/mcp/server/plain']) await gateway.request('DELETE', path);
  const report = JSON.parse((await runImport('--json')).stdout);
  const outcomes = Object.fromEntries(report.map(({ id, outcome }) => [id, outcome]));
  expect(outcomes).toMatchObject({ edited: 'unchanged', removed: 'skipped', plain: 'skipped', disabled: 'failed' });
  expect((await gateway.get('/v1/agents')).body).toMatchObject([{ agent_id: 'edited', rpm_limit: 1 }]);
  expect((await gateway.get('/v1/mcp/server/plain')).status).toBe(404);
});

test("a database that is not LiteLLM's is rejected, and revokes nothing", async () => {
  databaseUrl = await createTestDatabase();
  expect(await runImport()).toMatchObject({ code: 1, output: expect.stringContaining('not a LiteLLM database') });
  expect(await listAccessibleTools('inherits')).toBe('wiki-read');
});
