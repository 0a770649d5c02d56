import {
  CancelTaskRequest,
  GetTaskRequest,
  SendMessageRequest,
  SubscribeToTaskRequest,
  Task,
  TaskState,
} from '@a2a-js/sdk';
import { Client, ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import { LegacyJsonRpcTransport, parseLegacyAgentCard } from '@a2a-js/sdk/compat/v0_3/client';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import express from 'express';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { startAgents } from './a2a-agent.ts';

const SECRET = 'marker-secret-value';
const BOTH_AGENTS_GRANT = { mcp_tool_search_enabled: true, agents: ['modern', 'legacy'] };
const toolgate = { agents: { card_bytes: 20_000, card_timeout: 3, health_checks: 2 } };

let agents: Awaited<ReturnType<typeof startAgents>>;
let gateway: Toolgate;
let key: string;
let otherKey: string;

beforeAll(async () => {
  agents = await startAgents();
  gateway = await startToolgate({
    config: {
      toolgate,
      agents: [{ agent_name: 'legacy', agent_card_url: `${agents.url}/legacy`, agent_access_groups: ['old'] }],
    },
    env: { TOOLGATE_SECRET: 'first' },
  });
  await registerAgent({
    agent_id: 'modern-id',
    agent_name: 'modern',
    agent_card_url: `${agents.url}/modern`,
    static_headers: { 'X-Token': SECRET },
    extra_headers: ['x-tenant', 'authorization'],
  });
  await vi.waitUntil(async () => (await gateway.get('/v1/agents/legacy')).status === 200, { timeout: 60_000 });
  key = await gateway.createKey(BOTH_AGENTS_GRANT);
  otherKey = await gateway.createKey(BOTH_AGENTS_GRANT);
});

afterAll(async () => {
  await gateway?.stop();
  agents.stop();
});

async function registerAgent(agent: object) {
  const response = await gateway.post('/v1/agents', agent);
  if (response.status !== 200) throw new Error(response.text);
  return response.body;
}

function createCard(path: string, fields: object = {}) {
  return { name: 'Card', url: agents.url + path, ...fields };
}

/** Connects an official SDK client of `version`, using the agent card that Toolgate serves. */
async function connect(agent: string, version: string, callerKey = key) {
  const fetchImpl: typeof fetch = (url, init) =>
    fetch(url, {
      ...init,
      headers: { ...(init?.headers as Record<string, string>), authorization: `Bearer ${callerKey}` },
    });
  if (version === '1.0') {
    const options = {
      transports: [new JsonRpcTransportFactory({ fetchImpl })],
      cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
    };
    return new ClientFactory(options).createFromUrl(`${gateway.url}/a2a/${agent}/`, '.well-known/agent-card.json');
  }
  const { body } = await gateway.get(`/a2a/${agent}/.well-known/agent.json`, { key: callerKey });
  return new Client(new LegacyJsonRpcTransport({ endpoint: body.url, fetchImpl }), parseLegacyAgentCard(body));
}

function createRequest(text: string, fields: object = {}, ...parts: object[]) {
  return SendMessageRequest.fromJSON({
    message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text }, ...parts], ...fields },
  });
}

function sendRpc(agent: string, method: string, params: object, callerKey = key, headers = {}) {
  return gateway.post(`/a2a/${agent}`, { jsonrpc: '2.0', id: 7, method, params }, { key: callerKey, headers });
}

function createTextMessage(text: string, fields: object = {}) {
  return { message: { messageId: crypto.randomUUID(), role: 'user', parts: [{ kind: 'text', text }], ...fields } };
}

describe.each([
  ['1.0', 'modern'],
  ['1.0', 'legacy'],
  ['0.3', 'modern'],
  ['0.3', 'legacy'],
])('an A2A %s client and the %s agent', (version, agent) => {
  test('exchange a message, and a task with every kind of part', async () => {
    const client = await connect(agent, version);
    expect(await client.sendMessage(createRequest('hello'))).toMatchObject({
      parts: [{ content: { value: 'Hello back' } }],
    });

    const parts = [
      { data: { a: [1] } },
      { raw: 'AAEC', filename: 'a.bin', mediaType: 'x/y' },
      { url: 'https://example.com/a' },
    ];
    const task = (await client.sendMessage(createRequest('loud', {}, ...parts))) as Task;
    const fetched = await client.getTask(GetTaskRequest.fromJSON({ id: task.id }));
    for (const each of [task, fetched]) {
      expect(Task.toJSON(each)).toMatchObject({
        status: { state: 'TASK_STATE_COMPLETED' },
        artifacts: [{ parts: [{ text: 'LOUD' }, ...parts] }],
      });
    }
  });

  test('stream a task, and subscribe to and cancel another', async () => {
    const client = await connect(agent, version);
    const events = await Array.fromAsync(
      client.sendMessageStream(createRequest('loud')),
      ({ payload }) => payload?.$case,
    );
    expect(events).toEqual(['task', 'statusUpdate', 'artifactUpdate', 'statusUpdate']);

    const pendingStream = client.sendMessageStream(createRequest('hang'));
    const { id } = (await pendingStream.next()).value!.payload!.value as Task;
    const subscription = client.resubscribeTask(SubscribeToTaskRequest.fromJSON({ id }));
    await subscription.next();
    expect((await client.cancelTask(CancelTaskRequest.fromJSON({ id }))).status?.state).toBe(
      TaskState.TASK_STATE_CANCELED,
    );
    for (const stream of [pendingStream, subscription]) {
      expect((await Array.fromAsync(stream)).at(-1)).toMatchObject({
        payload: { value: { status: { state: TaskState.TASK_STATE_CANCELED } } },
      });
    }
  });
});

describe('the relay', () => {
  test("denies a key access to another key's tasks and contexts", async () => {
    const { id, contextId } = (await sendRpc('legacy', 'message/send', createTextMessage('ask'))).body.result;
    const before = agents.received.length;
    for (const [method, params] of [
      ['tasks/get', { id }],
      ['GetTask', { id }],
      ['tasks/cancel', { id }],
      ['tasks/resubscribe', { id }],
      ['message/send', createTextMessage('x', { taskId: id })],
      ['message/stream', createTextMessage('x', { referenceTaskIds: [id] })],
    ] as const) {
      expect((await sendRpc('legacy', method, params, otherKey)).body.error).toEqual({
        code: -32001,
        message: 'Task not found',
      });
    }
    expect(
      (await sendRpc('legacy', 'message/send', createTextMessage('x', { contextId }), otherKey)).body.error.code,
    ).toBe(-32602);
    expect((await sendRpc('modern', 'ListTasks', {}, otherKey)).body.error.code).toBe(-32004);
    expect(agents.received).toHaveLength(before);

    const { task } = (
      await sendRpc('modern', 'SendMessage', { message: { role: 'ROLE_USER', parts: [{ text: 'ask' }] } })
    ).body.result;
    const snakeCaseParams = { message: { role: 'ROLE_USER', parts: [{ text: 'x' }], task_id: task.id } };
    expect((await sendRpc('modern', 'SendMessage', snakeCaseParams, otherKey)).body.result.task.id).not.toBe(task.id);
    expect(
      (await sendRpc('legacy', 'message/send', createTextMessage('Oslo', { taskId: id, contextId }))).body.result,
    ).toMatchObject({
      id,
      status: { state: 'completed' },
    });
  });

  test('a regenerated key keeps its tasks, and its child keys cannot read them', async () => {
    const first = await gateway.createKey(BOTH_AGENTS_GRANT);
    const { id } = (await sendRpc('legacy', 'message/send', createTextMessage('ask'), first)).body.result;
    const { key: second } = (await gateway.post('/key/regenerate', { key: first })).body;
    const { key: child } = (await gateway.post('/key/child', { tools: ['agent:legacy'] }, { key: second })).body;
    expect((await sendRpc('legacy', 'tasks/get', { id }, second)).body.result.id).toBe(id);
    expect((await sendRpc('legacy', 'tasks/get', { id }, child)).body.error.code).toBe(-32001);
  });

  test("sends the agent its credential and the chosen headers, and never the caller's key", async () => {
    await sendRpc('modern-id', 'message/send', createTextMessage('hello'), key, {
      'x-tenant': 'a',
      'x-other': 'b',
      'x-a2a-modern-x-user': 'c',
      'x-a2a-modern-x-token': 'd',
    });
    expect(agents.received.at(-1)).toMatchObject({
      'x-token': SECRET,
      'x-tenant': 'a',
      'x-litellm-agent-id': 'modern-id',
    });
    expect(agents.received.at(-1)).not.toHaveProperty('x-other');
    expect(agents.received.at(-1)).not.toHaveProperty('x-user');
    expect(JSON.stringify(agents.received)).not.toContain(key);
  });

  test('keeps long numbers, translated or not, and redacts a credential in an error message', async () => {
    agents.app.post('/mirror', express.text({ type: '*/*' }), (request, response) => {
      const data = /"data":(\{.*?\})/.exec(request.body)?.[1];
      const result = `"result":{"kind":"message","role":"agent","parts":[{"kind":"data","data":${data}}]}`;
      response
        .type('json')
        .send(`{${data ? result : `"error":{"code":-32050,"message":"Bad ${request.headers.authorization}"}`}}`);
    });
    await registerAgent({
      agent_name: 'mirror',
      agent_card_params: createCard('/mirror'),
      litellm_params: { api_key: SECRET },
    });
    for (const method of ['message/send', 'SendMessage']) {
      const body = `{"jsonrpc":"2.0","id":1,"method":"${method}","params":{"message":{"role":"user","parts":[{"data":{"n":9007199254740993}}]}}}`;
      expect((await gateway.post('/a2a/mirror', body)).text).toContain('{"n":9007199254740993}');
    }
    expect((await sendRpc('mirror', 'message/send', createTextMessage('x'), gateway.masterKey)).body.error).toEqual({
      code: -32050,
      message: 'Bad [redacted]',
    });
  });

  test('finds the version of an agent whose 0.3 card says 1.0', async () => {
    await registerAgent({
      agent_name: 'unsure',
      agent_card_params: createCard('/legacy/rpc', { protocolVersion: '1.0' }),
    });
    expect(
      (
        await gateway.callTool(await gateway.createKey({ ...BOTH_AGENTS_GRANT, agents: ['unsure'] }), 'agent:unsure', {
          message: 'hi',
        })
      ).body.content[0].text,
    ).toBe('HI');
  });

  test("responds to invalid requests with LiteLLM's statuses", async () => {
    const outcome = async (response: ReturnType<typeof sendRpc>) => [
      (await response).status,
      (await response).body.error?.code,
    ];
    expect(await outcome(gateway.post('/a2a/modern', { jsonrpc: '1.0' }))).toEqual([400, -32600]);
    expect(await outcome(sendRpc('modern', 'nothing', {}))).toEqual([400, -32601]);
    expect(await outcome(sendRpc('modern', 'message/send', {}))).toEqual([200, -32602]);
    expect(await outcome(sendRpc('modern', 'tasks/pushNotificationConfig/set', {}))).toEqual([200, -32003]);
    expect(await outcome(sendRpc('nobody', 'message/send', createTextMessage('x'), gateway.masterKey))).toEqual([
      404, -32000,
    ]);
    for (const agent of ['mirror', 'nobody']) {
      const { status, body } = await sendRpc(agent, 'message/send', createTextMessage('x'));
      expect([status, body.detail]).toEqual([
        403,
        expect.stringContaining(`Agent '${agent}' is not allowed for your key/team.`),
      ]);
    }
  });

  test('ends the stream of a key that is deleted', async () => {
    const deletedKey = await gateway.createKey(BOTH_AGENTS_GRANT);
    const stream = (await connect('modern', '1.0', deletedKey)).sendMessageStream(createRequest('hang'));
    await stream.next();
    await gateway.post('/key/delete', { keys: [deletedKey] });
    await expect(Array.fromAsync(stream)).rejects.toThrow('SSE event contained an error');
  });

  test("counts toward the key's rate limit and is recorded, like mcp_tool_call", async () => {
    const limited = await gateway.createKey(BOTH_AGENTS_GRANT, { rpm_limit: 2 });
    expect((await sendRpc('modern', 'message/send', createTextMessage('hello'), limited)).status).toBe(200);
    expect((await gateway.callTool(limited, 'agent:modern', { message: 'hello' })).status).toBe(200);
    expect((await sendRpc('modern', 'message/send', createTextMessage('hello'), limited)).status).toBe(429);
    await expect(gateway.search(limited, 'capitals', { tool: 'agent_search' })).rejects.toThrow('429');
    await expect
      .poll(async () =>
        (await gateway.get('/audit/calls', { key: limited })).body.calls
          .map(({ tool, outcome }: any) => `${tool} ${outcome}`)
          .sort(),
      )
      .toEqual(['agent:modern denied', 'agent:modern ok', 'agent:modern ok']);
  });

  test("applies the agent's rpm_limit across keys, and counts only messages", async () => {
    await registerAgent({ agent_name: 'scarce', agent_card_url: `${agents.url}/legacy`, rpm_limit: 2 });
    const [one, other] = await Promise.all(
      [1, 2].map(() => gateway.createKey({ ...BOTH_AGENTS_GRANT, agents: ['scarce'] })),
    );
    const { id } = (await sendRpc('scarce', 'message/send', createTextMessage('ask'), one)).body.result;
    expect((await gateway.callTool(other!, 'agent:scarce', { message: 'hi' })).status).toBe(200);
    const rejected = await sendRpc('scarce', 'message/send', createTextMessage('hello'), other);
    expect([rejected.status, rejected.text]).toEqual([429, expect.stringContaining('exceeded for agent')]);
    expect((await sendRpc('scarce', 'tasks/get', { id }, one)).body.result.id).toBe(id);
  });
});

describe('mcp_tool_call', () => {
  test.each(['modern', 'legacy'])(
    'messages the %s agent that search found, and continues an input-required task',
    async (name) => {
      const [hit] = await gateway.search(key, `${name} capitals`, { tool: 'agent_search' });
      expect(hit).toMatchObject({
        agent_name: name,
        skills: [{ name: 'Shout', tags: ['text'] }],
        inputSchema: { required: ['message'] },
      });
      const { content } = (await gateway.callTool(key, hit.tool_name, { message: 'ask' })).body;
      expect(content[0].text).toBe('Which city?');
      const { state, ...ids } = JSON.parse(content[1].text);
      expect(state).toBe('input-required');
      expect((await gateway.callTool(key, hit.tool_name, { message: 'Oslo', ...ids })).body).toMatchObject({
        content: [{ text: 'OSLO' }, {}],
        isError: false,
      });
      expect((await gateway.callTool(key, hit.tool_name, { message: 'fail' })).body).toMatchObject({
        content: [{ text: 'No luck' }, {}],
        isError: true,
      });
      expect((await gateway.callTool(key, hit.tool_name, { text: 'x' })).text).toContain('message: Invalid input');
    },
  );

  test('is denied without a grant, where search finds nothing', async () => {
    const grouped = await gateway.createKey({ mcp_tool_search_enabled: true, agent_access_groups: ['old'] });
    expect((await gateway.search(grouped, 'capitals', { tool: 'agent_search' })).map((hit) => hit.agent_name)).toEqual([
      'legacy',
    ]);
    expect((await gateway.callTool(grouped, 'agent:modern', { message: 'hi' })).status).toBe(403);
    expect((await gateway.get('/v1/agents', { key: await gateway.createKey({}) })).body).toEqual([]);
  });
});

describe('/v1/agents', () => {
  test('changes apply to the next request, and a response can be sent back with PUT', async () => {
    const created = await registerAgent({
      agent_name: 'a',
      agent_card_params: createCard(`/legacy/rpc?token=${SECRET}`),
      static_headers: { 'x-token': SECRET },
      object_permission: {},
    });
    expect(created.warnings).toEqual([expect.stringContaining('object_permission')]);
    const path = `/v1/agents/${created.agent_id}`;
    const user = await gateway.createKey({ agents: [created.agent_id] });
    expect((await gateway.request('PUT', path, { body: { ...created, agent_name: 'b' } })).body.agent_name).toBe('b');
    await gateway.request('PATCH', path, { body: { extra_headers: ['x-more'] } });
    expect((await sendRpc('b', 'message/send', createTextMessage('hello'), user)).status).toBe(200);
    expect(agents.received.at(-1)?.['x-token']).toBe(SECRET);
    expect((await sendRpc('a', 'message/send', createTextMessage('hello'), user)).status).toBe(403);

    expect((await gateway.get('/v1/agents')).text + gateway.logs).not.toContain(SECRET);
    expect((await gateway.get('/v1/agents', { key: user })).text).not.toContain(agents.url);
    expect((await gateway.request('DELETE', path, { key: user })).status).toBe(403);
    expect((await gateway.request('DELETE', path)).body).toEqual({
      message: `Agent ${created.agent_id} deleted successfully`,
    });
    expect((await sendRpc('b', 'message/send', createTextMessage('hello'), user)).status).toBe(403);
    expect((await gateway.get(path)).status).toBe(404);
  });

  test('a mask with no stored value is rejected, not stored as the credential', async () => {
    const created = await registerAgent({ agent_name: 'masked', agent_card_params: createCard(`/a?token=${SECRET}`) });
    const moved = await gateway.request('PATCH', '/v1/agents/masked', {
      body: { agent_card_params: createCard('/b?****') },
    });
    expect(moved.text).toContain('agent_card_params.url: **** stands for no stored value');
    const copy = { agent_name: 'copy', agent_card_params: createCard('/'), static_headers: { 'x-token': '****' } };
    expect((await gateway.post('/v1/agents', copy)).text).toContain('static_headers.x-token: ****');
    expect((await gateway.get('/v1/agents/masked')).body).toEqual(created);
  });

  test('a token in the URL path is masked in replies, public cards, errors and the audit log', async () => {
    const token = 'a3f9c2d1e8b74455';
    const card = createCard(`/my-agent/${token}/rpc`, { iconUrl: `${agents.url}/my-agent/${token}/icon.png` });
    const created = await registerAgent({ agent_name: 'path-token', agent_card_params: card });
    expect(created.agent_card_params.url).toBe(`${agents.url}/my-agent/****/rpc`);
    const user = await gateway.createKey({ agents: ['path-token'] });
    const responses = await Promise.all([
      gateway.get('/v1/agents/path-token'),
      gateway.get('/v1/agents/path-token', { key: user }),
      gateway.get('/a2a/path-token/.well-known/agent-card.json', { key: user }),
      gateway.get('/audit'),
      gateway.post('/v1/agents', { agent_name: 'missing', agent_card_url: `${agents.url}/${token}` }),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 200, 400]);
    expect(responses.map(({ text }) => text).join()).not.toContain(token);
  });

  test('a change of origin needs the credentials again', async () => {
    const static_headers = { 'x-token': SECRET };
    const created = await registerAgent({ agent_name: 'moving', agent_card_params: createCard('/'), static_headers });
    const url = agents.url.replace('127.0.0.1', 'localhost');
    const agent_card_params = { name: 'Card', url };
    for (const [method, body] of [
      ['PATCH', { agent_card_params }],
      ['PATCH', { agent_card_url: url }],
      ['PUT', { ...created, agent_card_params }],
    ] as const) {
      expect((await gateway.request(method, '/v1/agents/moving', { body })).text).toContain('must be sent again');
    }
    const body = { agent_card_params, static_headers };
    expect((await gateway.request('PATCH', '/v1/agents/moving', { body })).status).toBe(200);
  });

  test('a fetched card that names another origin is rejected unless the admin sets the URL', async () => {
    let url = `${agents.url}/legacy/rpc`;
    agents.app.get('/foreign.json', (_request, response) => void response.json({ name: 'Card', url }));
    const body = { agent_card_url: `${agents.url}/foreign.json` };
    await registerAgent({ ...body, agent_name: 'refreshed' });
    url = url.replace('127.0.0.1', 'localhost');
    expect((await gateway.request('PATCH', '/v1/agents/refreshed', { body })).text).toContain('names the origin');
    expect((await gateway.post('/v1/agents', { ...body, agent_name: 'foreign' })).text).toContain('names the origin');
    const litellm_params = { api_base: `${agents.url}/legacy/rpc` };
    const created = await registerAgent({ ...body, agent_name: 'foreign', litellm_params });
    expect(created.agent_card_params.url).toBe(litellm_params.api_base);
  });

  test.each([{ tpm_limit: 1 }, { session_tpm_limit: 1 }, { object_permission: { mcp_servers: ['a'] } }])(
    'rejects the unimplemented restriction %j',
    async (restriction) => {
      const agent = { agent_name: 'restricted', agent_card_params: createCard('/'), ...restriction };
      for (const response of [
        await gateway.post('/v1/agents', agent),
        await gateway.request('PATCH', '/v1/agents/modern', { body: restriction }),
      ]) {
        expect(response.text).toContain(`${Object.keys(restriction)[0]}: Toolgate does not implement`);
      }
      expect((await gateway.get('/v1/agents/restricted')).status).toBe(404);
    },
  );

  test('health_check omits an agent that is down', async () => {
    agents.app.get('/down', (_request, response) => void response.sendStatus(503));
    await registerAgent({
      agent_name: 'down',
      agent_card_params: createCard('/down', { description: 'Makes capitals' }),
    });
    const user = await gateway.createKey({ agents: ['down', 'modern'] });
    const names = async (query: string) =>
      (await gateway.get(`/v1/agents?${query}`, { key: user })).body.map(({ agent_name }: any) => agent_name);
    expect(await names('health_check=false')).toEqual(['down', 'modern']);
    expect(await names('health_check=true')).toEqual(['modern']);
    expect(await names('health_check=true&query=capitals')).toEqual(['modern']);
    expect((await gateway.get('/v1/agents?health_check=true')).text).toContain('toolgate.agents.health_checks');
  });

  test('an admin viewer sees every agent, and may use or change none', async () => {
    const viewer = (await gateway.post('/user/new', { user_role: 'proxy_admin_viewer' })).body.key;
    expect((await gateway.get('/v1/agents', { key: viewer })).body).toEqual((await gateway.get('/v1/agents')).body);
    expect((await sendRpc('modern', 'message/send', createTextMessage('hello'), viewer)).status).toBe(403);
    expect((await gateway.request('DELETE', '/v1/agents/modern', { key: viewer })).status).toBe(403);
  });

  test('rejects invalid input with the cause, and stores nothing', async () => {
    agents.app.get(
      '/huge.json',
      (_request, response) => void response.json(createCard('/', { description: 'x'.repeat(30_000) })),
    );
    agents.app.get('/silent.json', () => undefined);
    const before = (await gateway.get('/v1/agents')).body;
    const cases: [object, string][] = [
      [{ agent_name: 'modern-id', agent_card_params: createCard('/') }, 'already exists'],
      [{ agent_card_params: { name: 'x' } }, 'needs a url'],
      [{ agent_card_params: createCard('/', { url: 'ftp://example.com' }) }, 'http or https'],
      [{ agent_card_params: createCard('/', { protocolVersion: '9.9' }) }, 'protocolVersion 9.9 is not supported'],
      [{ agent_card_params: createCard('/', { preferredTransport: 'GRPC' }) }, 'no JSONRPC interface'],
      [{ agent_card_params: createCard('/', { skills: [{}] }) }, 'skills[0].name'],
      [{ agent_card_url: `${agents.url}/missing` }, '/missing/.well-known/agent.json gave HTTP 404'],
      [{ agent_card_url: `${agents.url}/huge.json` }, 'over 20000 bytes'],
      [{ agent_card_url: `${agents.url}/silent.json` }, 'took over 3 s'],
    ];
    const responses = await Promise.all(
      cases.map(([agent]) => gateway.post('/v1/agents', { agent_name: 'bad', ...agent })),
    );
    expect(responses.map(({ status, body }) => [status, body.detail])).toEqual(
      cases.map(([, cause]) => [400, expect.stringContaining(cause)]),
    );
    expect(
      (await gateway.post('/v1/agents', { agent_name: 'bad', agent_card_url: `${agents.url}/modern` }, { key })).status,
    ).toBe(403);
    expect((await gateway.request('DELETE', '/v1/agents/legacy')).body.detail).toContain('config file');
    expect((await gateway.get('/v1/agents')).body).toEqual(before);
  });

  test('applies edits of the config file', async () => {
    const { agent_id } = (await gateway.get('/v1/agents/legacy')).body;
    gateway.writeConfig({
      toolgate,
      agent_list: [{ agent_name: 'legacy', agent_card_params: createCard('/legacy/rpc', { description: 'Edited\0' }) }],
    });
    await expect
      .poll(async () => (await gateway.get('/v1/agents/legacy')).body)
      .toMatchObject({ agent_id, agent_card_params: { description: 'Edited\0' }, agent_access_groups: [] });
    gateway.writeConfig({ toolgate });
    await expect.poll(async () => (await gateway.get('/v1/agents/legacy')).status).toBe(404);
  });

  test('credentials are re-encrypted after a rotation of the secret', async () => {
    Object.assign(gateway.env, { TOOLGATE_SECRET: 'second', TOOLGATE_PREVIOUS_SECRETS: 'first' });
    await gateway.restart(gateway.listMembers('registry-service'));
    gateway.env.TOOLGATE_PREVIOUS_SECRETS = undefined;
    await gateway.restart(gateway.listMembers('registry-service'));
    expect((await gateway.get('/v1/agents/modern')).body.static_headers).toEqual({ 'X-Token': '****' });
  });
});
