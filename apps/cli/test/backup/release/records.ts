// Records in every table, written through the API of a release and read through the API of this one.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { MATH_TOOLS } from '@toolgate/testkit';
import { ORIGIN } from './mock-services.ts';

export const POSTGRES_SECRET = 'fixture-secret-for-the-postgres-dump';
const KEY = 'sk-fixture-team-key-0123456789';
const IMPORTED_KEY = 'sk-fixture-imported-key-0123456789';
const UNICODE_TEXT = 'line\u2028break\r\n"quoted" \\N 한국어 😀';
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
/** The fixtures age, and nothing in them may expire. */
const RETENTION_DAYS = 3_650;

export const CONFIG = {
  model_list: ['chat', 'embedder'].map((model_name) => ({
    model_name,
    litellm_params: { model: `openai/${model_name}`, api_base: `${ORIGIN}/v1` },
  })),
  toolgate: {
    public_url: 'https://toolgate.example.com',
    embeddings: { model: 'embedder' },
    auth: { max_child_duration: `${RETENTION_DAYS}d` },
    audit: { change_retention_days: RETENTION_DAYS, call_retention_days: RETENTION_DAYS },
    agents: { task_days: RETENTION_DAYS },
    chat: { response_days: RETENTION_DAYS },
    search: { retention_days: RETENTION_DAYS },
    catalog: { history_days: RETENTION_DAYS },
  },
};

async function getBody(request) {
  const { status, text, body } = await request;
  assert.ok(status < 300 && !body?.isError, text);
  return body;
}

async function waitForText(gateway, path, expected) {
  let text = '';
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(100)) {
    ({ text } = await gateway.get(path));
    if (text.includes(expected)) return;
  }
  assert.fail(`${path} does not contain ${expected}: ${text}`);
}

function createSkillUpload(name, description) {
  const files = {
    'SKILL.md': Buffer.from(`---\nname: ${name}\ndescription: ${description}\n---\n`),
    'data.bin': BYTES,
  };
  return { files: Object.entries(files).map(([path, content]) => ({ path, content: content.toString('base64') })) };
}

export function countBackupRows(file): Record<string, number> {
  const [, ...pages] = String(gunzipSync(readFileSync(file)))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const rowCounts = {};
  for (const { table, rows } of pages) rowCounts[table] = (rowCounts[table] ?? 0) + rows.length;
  return rowCounts;
}

/** Returns the generated keys, which `assertRecords` needs. */
export async function writeRecords(gateway, { upstreams }) {
  const post = (path, body, key?) => getBody(gateway.post(path, body, { key }));
  const patch = (path, body) => getBody(gateway.request('PATCH', path, { body }));
  const addServer = (name, fields) =>
    post('/v1/mcp/server', { server_id: name, server_name: name, url: `${ORIGIN}/mcp/${name}`, ...fields });
  const createBearer = (auth_value) => ({ auth_type: 'bearer_token', credentials: { auth_value } });

  await addServer('math', { ...createBearer('math-token'), description: UNICODE_TEXT });
  await addServer('notes', { auth_type: 'oauth2', oauth2_flow: 'authorization_code' });
  await addServer('pinned', { pin_tools: true });
  await addServer('depot', { ...createBearer('depot-token'), url: `${ORIGIN}/api`, http_api: true });
  const input_schema = { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] };
  await post('/v1/mcp/server/depot/tools', {
    name: 'stock',
    description: 'Count stock',
    method: 'GET',
    path: '/stock/{sku}',
    input_schema,
  });
  await waitForText(gateway, '/v1/tools', 'pinned-add');
  upstreams.servers.pinned = [...MATH_TOOLS, { name: 'unapproved' }];
  await post('/v1/mcp/server/pinned/refresh', {});
  await patch('/v1/tools/math-add', { tags: ['arithmetic'] });
  await patch('/v1/search/settings', { synonyms: [['add', 'tally']] });

  await post('/v1/agents', {
    agent_name: 'translator',
    agent_card_params: { name: 'Translator', description: 'Translates prose', url: `${ORIGIN}/agent` },
    litellm_params: { api_key: 'agent-token' },
  });
  await post('/user/new', { user_id: 'ann', user_email: 'ann@example.com', auto_create_key: false });
  const grants = {
    mcp_servers: ['math', 'notes', 'pinned', 'depot'],
    agents: ['translator'],
    skills: ['stamp', 'private'],
  };
  await post('/team/new', { team_id: 'sales', team_alias: 'Sales', object_permission: grants });
  await post('/team/member_add', { team_id: 'sales', member: { user_id: 'ann', role: 'admin' } });
  const uploaderKey = await gateway.createKey({});
  for (const name of ['stamp', 'private'])
    await post('/v1/skills', createSkillUpload(name, 'From a non-admin'), uploaderKey);
  for (const text of ['Stamps a sheet', 'Stamps a page']) await post('/v1/skills', createSkillUpload('stamp', text));
  await gateway.createKey(
    { mcp_tool_search_enabled: true, ...grants },
    {
      key: KEY,
      user_id: 'ann',
      team_id: 'sales',
      models: ['chat'],
      rpm_limit: 1_000,
      max_parallel_requests: 50,
      metadata: { note: UNICODE_TEXT },
    },
  );
  const child = await post('/key/child', { tools: ['math-add'], duration: `${RETENTION_DAYS}d` }, KEY);
  const importedKey = {
    id: hash('sha256', IMPORTED_KEY),
    name: 'sk-...6789',
    alias: 'imported',
    userId: null,
    teamId: null,
    expires: null,
    blocked: false,
    createdAt: new Date().toISOString(),
    allowedRoutes: [],
    settings: {},
    metadata: {},
  };
  await post('/import/records', { keys: [importedKey] });

  const { flow, authorization_url } = await post('/v1/connections/start', { server_id: 'notes' }, KEY);
  await post(
    '/v1/connections/finish',
    { flow, query: `?code=1&state=${new URL(authorization_url).searchParams.get('state')}` },
    KEY,
  );
  await getBody(gateway.callTool(KEY, 'agent:translator', { message: 'Hello' }));
  await post('/v1/responses', { model: 'chat', input: 'Hello' }, KEY);
  await waitForText(gateway, '/health/search', '"ranker":"hybrid","indexing":0');
  await gateway.search(KEY, 'add two recorded numbers');
  for (const tool of ['math-add', 'math-multiply']) await getBody(gateway.callTool(KEY, tool, { a: 3, b: 4 }));
  await waitForText(gateway, '/audit/calls', 'multiply');
  await waitForText(gateway, '/v1/search/log', 'recorded numbers');
  return { childKey: child.key, uploaderKey };
}

/** Throws unless everything that `writeRecords` stored is present and usable. */
export async function assertRecords(gateway, { upstreams, state }, { childKey, uploaderKey }) {
  const get = (path, key?) => getBody(gateway.get(path, { key }));
  const callTool = async (name, args) => (await getBody(gateway.callTool(KEY, name, args))).content[0].text;
  const operands = { a: 3, b: 4 };

  for (const [path, expected] of [
    ['/user/info?user_id=ann', 'ann@example.com'],
    ['/team/info?team_id=sales', '"ann"'],
    ['/import/records', hash('sha256', IMPORTED_KEY)],
    ['/audit', 'agent.create'],
    ['/audit/calls', 'multiply'],
    ['/v1/search/log', 'add two recorded numbers'],
    ['/v1/search/settings', 'tally'],
    ['/v1/tools/math-add', 'arithmetic'],
    ['/v1/tools/changes', 'unapproved'],
    ['/health/search', '"ranker":"hybrid","indexing":0'],
  ]) {
    await waitForText(gateway, path, expected);
  }
  assert.deepEqual(
    state.embeddedTexts.filter((text) => /Translates prose|^private: |Multiply two/.test(text)),
    [],
  );
  assert.equal((await get(`/key/info?key=${KEY}`)).info.metadata.note, UNICODE_TEXT);
  assert.equal((await get('/key/info', IMPORTED_KEY)).info.key_alias, 'imported');
  assert.equal((await get('/v1/mcp/server/math')).description, UNICODE_TEXT);
  assert.ok((await gateway.search(KEY, 'add two numbers')).some(({ name }) => name === 'math-add'));

  const callAsChild = (name) => gateway.post('/mcp-rest/tools/call', { name, arguments: operands }, { key: childKey });
  assert.equal((await getBody(callAsChild('math-add'))).content[0].text, '7');
  assert.equal(upstreams.calls.at(-1).headers.authorization, 'Bearer math-token');
  assert.equal((await callAsChild('math-multiply')).status, 403);
  assert.match(await callTool('depot-stock', { sku: 'a1' }), /"count": ?12/);
  assert.equal(state.authorizationByPath.get('/api/stock/a1'), 'Bearer depot-token');
  assert.equal(await callTool('pinned-add', operands), '7');
  assert.ok((await gateway.callTool(KEY, 'pinned-unapproved')).status >= 400);

  assert.equal(await callTool('notes-add', operands), '7');
  assert.equal(upstreams.calls.at(-1).headers.authorization, 'Bearer account-token');
  const started = await getBody(gateway.post('/v1/connections/start', { server_id: 'notes' }, { key: KEY }));
  assert.equal(new URL(started.authorization_url).searchParams.get('client_id'), 'registered-client');
  assert.equal(state.registrationCount, 0);

  const getTask = { jsonrpc: '2.0', id: 1, method: 'tasks/get', params: { id: 'task-1' } };
  assert.equal((await getBody(gateway.post('/a2a/translator', getTask, { key: KEY }))).result.id, 'task-1');
  assert.equal(state.authorizationByPath.get('/agent'), 'Bearer agent-token');
  await getBody(
    gateway.post('/v1/responses', { model: 'chat', input: 'More', previous_response_id: 'resp_1' }, { key: KEY }),
  );

  // A non-admin uploaded both granted names first. The grants reach only the admin's skill.
  assert.deepEqual(
    (await get('/v1/skills', KEY)).data.map(({ description }) => description),
    ['Stamps a page'],
  );
  assert.equal((await get('/v1/skills', uploaderKey)).data.length, 2);
  const file = await fetch(`${gateway.url}/v1/skills/stamp/versions/1/files/data.bin`, {
    headers: { 'x-api-key': KEY },
  });
  assert.deepEqual(Buffer.from(await file.arrayBuffer()), BYTES);
  // A new row shows that sequences continue from their stored values.
  await getBody(gateway.post('/v1/skills', createSkillUpload('added', 'Added after the upgrade')));
}
