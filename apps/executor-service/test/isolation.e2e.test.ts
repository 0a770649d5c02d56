import { text as readText } from 'node:stream/consumers';
import { startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { createMcpCaller, createRestCaller, waitUntilListed } from './fixtures/callers.ts';
import { startSessionServer, startHttpServer, createRawHandler } from './fixtures/hosts.ts';
import { createTextResult } from './fixtures/legacy-server.ts';

const toResult = (value) => JSON.stringify(createTextResult(value));
const echoServer = await startHttpServer(
  createRawHandler({ headers: ({ request }) => toResult(JSON.stringify(request.headers)) }),
);
const stateful = await startSessionServer();
const { events } = stateful.seen;
const countEvents = (event) => events.filter((logged) => logged === event).length;
/** An agent and a model that never respond. */
const unresponsive = await startHttpServer(async (request, response) => {
  await readText(request);
  events.push(`started ${request.url}`);
  response.on('close', () => events.push(`cancelled ${request.url}`));
});
const httpApi = await startHttpServer((request, response) => {
  const operation = { get: { operationId: 'headers', responses: {} } };
  const document = { openapi: '3.0.0', info: { title: 'Mirror', version: '1' }, paths: { '/headers': operation } };
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify(request.url === '/openapi.json' ? document : request.headers));
});
const strict = await startSessionServer({ isRejected: ({ headers }) => headers['x-request-id'] === 'malformed' });

const credential = {
  auth_type: 'bearer_token',
  auth_value: 'gateway-token',
  extra_headers: ['X-Tenant', 'X-Forwarded-For'],
};
const apiOrigin = new URL(httpApi.url).origin;
const mcp_servers = {
  limited: { url: echoServer.url, rpm: 3 },
  crm: { url: echoServer.url, ...credential },
  api: { url: apiOrigin, spec_path: `${apiOrigin}/openapi.json`, ...credential, auth_type: 'api_key' },
  anonymous: { url: echoServer.url },
  stateful: { url: stateful.url },
  serial: { url: stateful.url, max_concurrent_requests: 1, max_queued_requests: 5 },
  capped: { url: stateful.url, max_sessions: 8 },
  strict: { url: strict.url, extra_headers: ['X-Request-Id'] },
};
const model_list = [
  {
    model_name: 'slow',
    litellm_params: { model: 'openai/slow', api_base: `${unresponsive.url}/model`, api_key: 'none' },
  },
];
const gateway = await startToolgate({ config: { mcp_servers, model_list } });
afterAll(async () => {
  await gateway.stop();
  for (const host of [echoServer, stateful, unresponsive, httpApi, strict]) host.close();
});
await waitUntilListed(gateway, Object.keys(mcp_servers));

async function createChildKey(key, tool) {
  return (await gateway.post('/key/child', { tools: [tool] }, { key })).body.key;
}
const callDirectly = (key, name, input) => gateway.post('/mcp-rest/tools/call', { name, arguments: input }, { key });
const deleteKey = (key) => gateway.post('/key/delete', { keys: [key] });

test("a server's rpm is shared by all keys", async () => {
  const callers = await Promise.all([createRestCaller(gateway, 'limited'), createRestCaller(gateway, 'limited')]);
  const replies = await Promise.all([...callers, ...callers, ...callers].map(({ call }) => call('limited-headers')));
  expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 200, 200, 429, 429, 429]);
  expect(replies.find(({ status }) => status === 429)?.text).toContain('mcp_server');
});

describe("a caller's headers", () => {
  const NEVER_FORWARDED = [
    'cookie',
    'x-forwarded-for',
    'x_forwarded_host',
    'forwarded',
    'x-real-ip',
    'cf-connecting-ip',
  ];
  async function listForwardedHeaders(server) {
    const names = [...NEVER_FORWARDED, 'authorization', 'x-remote-user', 'x-tenant'];
    const headers = Object.fromEntries(names.map((name) => [`x-mcp-${server}-${name}`, 'from-caller']));
    const { callForText } = await createRestCaller(gateway, server);
    const received = JSON.parse(
      await callForText(`${server}-headers`, {}, { ...headers, 'x-forwarded-for': '127.0.0.1' }),
    );
    return names.filter((name) => name in received);
  }

  test.each(['crm', 'api'])(
    'pass with the gateway credential of %s only if extra_headers names them',
    async (server) => {
      expect(await listForwardedHeaders(server)).toEqual(['authorization', 'x-tenant']);
    },
  );

  test('pass to a server without a credential, except cookies and forwarding headers', async () => {
    expect(await listForwardedHeaders('anonymous')).toEqual(['authorization', 'x-remote-user', 'x-tenant']);
  });
});

describe('when access ends', () => {
  test('no queued call starts', async () => {
    const { key, call } = await createRestCaller(gateway, 'serial');
    const calls = Array.from({ length: 7 }, () => call('serial-hold', { label: 'queued' }));
    expect((await Promise.race(calls)).status).toBe(429);
    await expect.poll(() => events).toContain('started queued');
    await deleteKey(key);
    expect((await Promise.all(calls)).filter(({ status }) => status === 401)).toHaveLength(6);
    await expect.poll(() => events).toContain('cancelled queued');
    expect(countEvents('started queued')).toBe(1);
  });

  const narrowKey = (key, object_permission) => gateway.post('/key/update', { key, object_permission });
  test.each([
    ['blocked', 401, (key) => gateway.post('/key/block', { key })],
    ['expired', 401, (key) => gateway.post('/key/update', { key, duration: '2s' })],
    ['without the server', 403, (key) => narrowKey(key, { mcp_servers: [] })],
    ['without the tool', 403, (key) => narrowKey(key, { mcp_tool_permissions: { stateful: ['get'] } })],
  ])('the running call of a key that is %s is cancelled', async (label, status, changeKey) => {
    const { key, call } = await createRestCaller(gateway, 'stateful');
    const running = call('stateful-hold', { label });
    await expect.poll(() => events).toContain(`started ${label}`);
    expect((await changeKey(key)).status).toBe(200);
    expect(await running).toMatchObject({ status, text: expect.stringContaining('may have taken effect') });
    await expect.poll(() => events).toContain(`cancelled ${label}`);
  });

  test('a call that is still allowed returns its result', async () => {
    const { key, callForText } = await createRestCaller(gateway, 'stateful', 'crm');
    const running = callForText('stateful-wait', { label: 'allowed' });
    await expect.poll(() => events).toContain('waiting allowed');
    await narrowKey(key, { mcp_servers: ['stateful'] });
    await callForText('stateful-release');
    expect(await running).toBe('waited');
  });

  test('a call that waits for user input is cancelled upstream', async () => {
    const asked = Promise.withResolvers<void>();
    const onElicit = () => (asked.resolve(), new Promise(() => {}));
    const { key, callForText } = await createMcpCaller(gateway, 'modern', ['stateful'], { onElicit });
    void callForText('stateful-ask', { label: 'suspended' });
    await asked.promise;
    await deleteKey(key);
    await expect.poll(() => events).toContain('cancelled suspended');
  });

  test('a subscription ends upstream', async () => {
    const { key, client } = await createMcpCaller(gateway, 'modern', ['stateful']);
    await client.listen({ resourceSubscriptions: ['memo://stored'] });
    await deleteKey(key);
    await expect.poll(() => events).toContain('unsubscribed');
  });

  test('requests to agents and models are cancelled', async () => {
    const card = {
      name: 'slow',
      description: 'Never responds',
      url: `${unresponsive.url}/agent`,
      version: '1',
      skills: [],
    };
    await gateway.post('/v1/agents', { agent_name: 'slow', agent_card_params: card });
    const key = await gateway.createKey({ agents: ['slow'], mcp_tool_search_enabled: true }, { models: ['slow'] });
    const calls = [
      gateway.callTool(key, 'agent:slow', { message: 'hello' }),
      gateway.post('/v1/chat/completions', { model: 'slow', messages: [{ role: 'user', content: 'hello' }] }, { key }),
    ];
    const paths = ['/mcp/agent', '/mcp/model/chat/completions'];
    await expect.poll(() => events).toEqual(expect.arrayContaining(paths.map((path) => `started ${path}`)));
    await gateway.post('/key/update', { key, models: ['other'], object_permission: { agents: [] } });
    expect((await Promise.all(calls)).map(({ status }) => status)).toEqual([403, 403]);
    await expect.poll(() => events).toEqual(expect.arrayContaining(paths.map((path) => `cancelled ${path}`)));
  });
});

describe('a root key and its child keys', () => {
  test("cannot take all sessions, or another key's idle session", async () => {
    const [greedy, resident, newcomer] = await Promise.all([1, 2, 3].map(() => createRestCaller(gateway, 'capped')));
    await resident.callForText('capped-set', { value: 'kept' });
    const children = await Promise.all(Array.from({ length: 10 }, () => createChildKey(greedy.key, 'capped-hold')));
    let rejectedCount = 0;
    const calls = children.map(async (key) => {
      if ((await callDirectly(key, 'capped-hold', { label: 'session' })).status === 429) rejectedCount++;
    });
    await expect.poll(() => [countEvents('started session'), rejectedCount]).toEqual([6, 4]);
    expect([await resident.callForText('capped-get'), await newcomer.callForText('capped-get')]).toEqual([
      'kept',
      'nothing',
    ]);
    await deleteKey(greedy.key);
    await Promise.all(calls);
  });

  test("cannot fill a server's queue", async () => {
    const [greedy, other] = await Promise.all([1, 2].map(() => createRestCaller(gateway, 'serial')));
    const children = await Promise.all(Array.from({ length: 7 }, () => createChildKey(greedy.key, 'serial-hold')));
    let rejectedCount = 0;
    const calls = children.map(async (key) => {
      if ((await callDirectly(key, 'serial-hold', { label: 'queue' })).status === 429) rejectedCount++;
    });
    await expect.poll(() => rejectedCount).toBe(1);
    const queued = other.callForText('serial-get');
    await expect.poll(() => rejectedCount).toBe(2);
    await deleteKey(greedy.key);
    expect(await queued).toBe('nothing');
    await Promise.all(calls);
  });

  test('cannot fill the argument validation queue', async () => {
    const [greedy, other] = await Promise.all([1, 2].map(() => createRestCaller(gateway, 'stateful')));
    const calls = Array.from({ length: 40 }, () => greedy.call('stateful-backtrack', { word: `${'a'.repeat(50)}!` }));
    await Promise.any(calls.map(async (call) => expect((await call).status).toBe(429)));
    expect(await other.callForText('stateful-backtrack', { word: 'aaa' })).toBe('{"word":"aaa"}');
    await deleteKey(greedy.key);
    await Promise.all(calls);
  });

  test('cannot open the circuit breaker for another key', async () => {
    const [faulty, other] = await Promise.all([1, 2].map(() => createRestCaller(gateway, 'strict')));
    await expect
      .poll(() => faulty.callForText('strict-get', {}, { 'x-request-id': 'malformed' }))
      .toContain('keeps failing');
    expect(await other.callForText('strict-get')).toBe('nothing');
  });
});
