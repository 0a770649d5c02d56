import { NatsClient } from '@toolgate/client/nats';
import { CallOperations } from '@toolgate/contracts/executor';
import { IdentityProvider, MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';

const provider = await IdentityProvider.start();
const upstreams = await startUpstreams({ math: MATH_TOOLS });
const servers = { math: { ...upstreams.config.math, allow_all_keys: true } };
const gateway = await startToolgate({ config: { mcp_servers: servers } });
const key = await gateway.createKey({ mcp_servers: ['math'], mcp_tool_search_enabled: true });
afterAll(() => Promise.all([gateway.stop(), upstreams.close(), provider.close()]));

const ADD = { name: 'math-add', arguments: { a: 1, b: 2 } };
const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
};
const CHAT = { model: 'absent', messages: [], input: '', tools: [{ type: 'mcp', server_url: 'litellm_proxy' }] };
const TOOL_REQUESTS = [
  ['/mcp', INITIALIZE],
  ['/mcp/proxy', INITIALIZE],
  ['/mcp-rest/tools/call', ADD],
  ['/mcp-rest/tools/list'],
  ['/v1/mcp/tools'],
];
const OTHER_TOOL_REQUESTS = [
  ['/mcp/sse'],
  ['/search', { query: 'add' }],
  ['/v1/chat/completions', CHAT],
  ['/v1/responses', CHAT],
];

function sendRequest([path, body], headers = {}, callerKey = key) {
  const options = { key: callerKey, headers: { accept: 'application/json, text/event-stream', ...headers } };
  return body ? gateway.post(path, body, options) : gateway.get(path, options);
}

async function writeConfigAndWaitForLog(config, logText = 'Reloaded the config') {
  const countLogLines = () => gateway.logs.split(logText).length;
  const expectedCount = countLogLines() + gateway.members.length;
  gateway.writeConfig({ mcp_servers: servers, ...config });
  await expect.poll(countLogLines).toBeGreaterThanOrEqual(expectedCount);
}

async function callOverBus(fields) {
  const client = await NatsClient.connect({ servers: gateway.nats.url, key });
  return client.request(CallOperations.call, { ...ADD, ...fields }).finally(() => client.close());
}

test.each([{ allow_sampling: false }, { guardrails: ['pii'] }])(
  'reload and the API reject the server setting %j',
  async (setting) => {
    const [field] = Object.keys(setting);
    const server = { url: upstreams.url('math'), ...setting };
    await writeConfigAndWaitForLog({ mcp_servers: { other: server } }, `mcp_servers.other.${field}`);
    const responses = [
      await gateway.post('/v1/mcp/server', { server_name: 'other', ...server }),
      await gateway.post('/v1/mcp/server/import', { mcpServers: { other: server } }),
    ];
    for (const { status, text } of responses) expect([status, text]).toEqual([422, expect.stringContaining(field)]);
    expect((await gateway.get('/v1/mcp/server')).body.map(({ server_name }) => server_name)).toEqual(['math']);
  },
);

test.each([{ enabled: false }, { session_rpm_limit: 1 }])('the API rejects the agent setting %j', async (setting) => {
  const agent = { agent_name: 'scout', agent_card_params: { name: 'Scout', url: upstreams.url('scout') }, ...setting };
  const { status, text } = await gateway.post('/v1/agents', agent);
  expect([status, text]).toEqual([422, expect.stringContaining(Object.keys(setting)[0])]);
});

test('a reload names the settings that it ignores', async () => {
  await writeConfigAndWaitForLog({ router_settings: { num_retries: 2 } }, 'router_settings');
  expect((await sendRequest(['/mcp-rest/tools/call', ADD])).status).toBe(200);
});

test('the API rejects a placeholder credential, and a restriction outside an imported block', async () => {
  const server = { url: upstreams.url('math') };
  const created = await gateway.post('/v1/mcp/server', { server_name: 'other', ...server, auth_value: '${TOKEN}' });
  expect([created.status, created.text]).toEqual([422, expect.stringContaining('placeholder')]);
  const imported = await gateway.post('/v1/mcp/server/import', { mcpServers: { server }, mcp: { allowed: [] } });
  expect(imported.status).toBe(422);
});

test('an oauth2 server with an authorization_url is never called as the application', async () => {
  const created = await gateway.post('/v1/mcp/server', {
    server_name: 'personal',
    url: upstreams.url('math'),
    auth_type: 'oauth2',
    authorization_url: `${provider.url}/authorize`,
    token_url: `${provider.url}/token`,
    credentials: { client_id: 'gateway', client_secret: 'secret' },
    allow_sampling: true,
    guardrails: [],
  });
  expect(created.body.oauth2_flow).toBe('authorization_code');
  const personalKey = await gateway.createKey({ mcp_servers: ['personal'] });
  const response = await sendRequest(['/mcp-rest/tools/call', { ...ADD, name: 'personal-add' }], {}, personalKey);
  expect(response.headers.get('x-toolgate-error')).toBe('account_not_connected');
});

test('mcp_allowed_clients allows only a listed header value or claim, on every interface', async () => {
  await writeConfigAndWaitForLog({
    general_settings: {
      mcp_allowed_clients: [{ alias: 'Editor', value: 'editor' }],
      mcp_client_id_header: 'X-MCP-Client',
      litellm_jwtauth: { mcp_client_id_jwt_field: 'app.id' },
    },
    toolgate: { public_url: gateway.url, sso: { issuer: provider.url } },
  });
  const listed = { 'x-mcp-client': 'editor' };
  for (const request of [...TOOL_REQUESTS, ...OTHER_TOOL_REQUESTS, ['/math/mcp', INITIALIZE]]) {
    for (const headers of [{}, { 'x-mcp-client': 'Editor' }]) {
      const { status, text } = await sendRequest(request, headers);
      expect([request[0], status, text]).toEqual([request[0], 403, expect.stringContaining('mcp_allowed_clients')]);
    }
  }
  for (const request of TOOL_REQUESTS) expect((await sendRequest(request, listed)).status).toBe(200);
  expect((await sendRequest(['/key/whoami'])).status).toBe(200);

  const signToken = (id) => provider.sign({ sub: 'ada', aud: `${gateway.url}/mcp`, app: { id } });
  expect((await sendRequest(['/mcp', INITIALIZE], {}, await signToken('editor'))).status).toBe(200);
  expect((await sendRequest(['/mcp', INITIALIZE], listed, await signToken('other'))).status).toBe(403);

  if (!gateway.nats) return;
  await expect(callOverBus({})).rejects.toThrow('mcp_allowed_clients');
  expect((await callOverBus({ headers: listed })).content[0].text).toBe('3');
});

test('mcp_require_explicit_server_scope rejects a request that names no server, on every interface', async () => {
  await writeConfigAndWaitForLog({ general_settings: { mcp_require_explicit_server_scope: true } });
  const virtualCall = { name: 'mcp_tool_search', server_id: 'math', arguments: { query: 'add' } };
  for (const request of [...TOOL_REQUESTS, ...OTHER_TOOL_REQUESTS, ['/mcp-rest/tools/call', virtualCall]]) {
    const { status, text } = await sendRequest(request, { 'x-mcp-servers': ',' });
    expect([request[0], status, text]).toEqual([request[0], 400, expect.stringContaining('explicit MCP server scope')]);
  }
  for (const request of TOOL_REQUESTS)
    expect((await sendRequest(request, { 'x-mcp-servers': 'math' })).status).toBe(200);
  for (const request of [
    ['/mcp/math', INITIALIZE],
    ['/math/mcp', INITIALIZE],
    ['/mcp-rest/tools/list?server_id=math'],
    ['/mcp-rest/tools/call', { ...ADD, server_id: 'math' }],
  ]) {
    expect((await sendRequest(request)).status).toBe(200);
  }

  if (!gateway.nats) return;
  await expect(callOverBus({})).rejects.toThrow('explicit MCP server scope');
  expect((await callOverBus({ scope: ['math'] })).content[0].text).toBe('3');
});
