import { hash } from 'node:crypto';
import { MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import OpenAI from 'openai';
import { Client } from 'pg';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { startProvider, type Turn } from './fixtures/model-provider.ts';

const PROVIDER_KEY = 'sk-provider-secret';
const ENTRY = { type: 'mcp', server_label: 'gate', server_url: 'litellm_proxy' };
const AUTO = { ...ENTRY, require_approval: 'never' };
const ADD: Turn = { calls: [['math-add', { a: 3, b: 4 }]] };

const provider = await startProvider();
const upstreams = await startUpstreams({
  math: MATH_TOOLS,
  office: [
    { name: 'mail.send', description: 'Send an email' },
    { name: 'weather', description: 'Get the weather forecast', annotations: { readOnlyHint: true } },
    ...['Book a room', 'Order lunch'].map((description, at) => ({ name: `chore${at}`, description })),
  ],
  vault: [{ name: 'open', description: 'Send an email from the vault' }],
});
const createModelEntry = (model_name, model, api_base: any = `${provider.url}/v1`) => ({
  model_name,
  litellm_params: { model, api_base: api_base ?? undefined, api_key: PROVIDER_KEY },
});
const gateway = await startToolgate({
  config: {
    mcp_servers: { ...upstreams.config, math: { ...upstreams.config.math, extra_headers: ['x-tenant'] } },
    model_list: [
      createModelEntry('gpt', 'openai/real'),
      createModelEntry('gpt-azure', 'azure/east', provider.url),
      createModelEntry('other', 'openai/other'),
    ],
    litellm_settings: { mcp_semantic_tool_filter: { enabled: true, top_k: 2 } },
    toolgate: { chat: { max_rounds: 2, max_tools: 5 } },
  },
});
afterAll(() => Promise.all([gateway.stop(), upstreams.close(), provider.close()]));
beforeEach(() => {
  provider.play();
  upstreams.calls.length = 0;
});

const grant = { mcp_servers: ['math', 'office'] };
const key = await gateway.createKey(grant, { models: ['gpt*'] });
const searchKey = await gateway.createKey({ ...grant, mcp_tool_search_enabled: true }, { models: ['gpt'] });
const createClient = (apiKey = key, maxRetries = 0): any =>
  new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey, maxRetries });
const user = (content) => ({ role: 'user', content });
const getProviderRequest = (round = -1) => provider.requests.at(round)!.body;
const getOfferedTools = () => getProviderRequest(0).tools?.map((tool) => (tool.function ?? tool).name);
const getExecutedTools = () => upstreams.calls.map(({ tool }) => tool);

/** Calls each API through the official client, including its stream helpers. */
const APIS = {
  completions: {
    own: (name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } }),
    async ask(client, stream, history, fields, options?) {
      const request = { model: 'gpt', messages: history, ...fields };
      const { completions } = client.chat;
      const { choices, usage } = await (stream
        ? completions.stream({ ...request, stream_options: { include_usage: true } }, options).finalChatCompletion()
        : completions.create(request, options));
      const { message } = choices[0];
      const calls = message.tool_calls ?? [];
      return {
        text: message.content ?? '',
        tokens: [usage.total_tokens, usage.prompt_tokens_details.cached_tokens],
        outputs: message.mcp_calls?.map(({ output }) => output) ?? [],
        calls: calls.map(({ function: call }) => [call.name, JSON.parse(call.arguments)]),
        next: [message, ...calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'mine' }))],
      };
    },
    results: () => getProviderRequest().messages.flatMap(({ role, content }) => (role === 'tool' ? content : [])),
    failure: (message) => ({ error: { message } }),
  },
  responses: {
    own: (name) => ({ type: 'function', name, parameters: { type: 'object' } }),
    async ask(client, stream, history, fields, options?) {
      const request = { model: 'gpt', input: history, ...fields };
      const { output, output_text, usage } = await (stream
        ? client.responses.stream(request, options).finalResponse()
        : client.responses.create(request, options));
      const calls = output.filter(({ type }) => type === 'function_call');
      return {
        text: output_text,
        tokens: [usage.total_tokens, usage.input_tokens_details.cached_tokens],
        outputs: output.flatMap((item) => (item.type === 'mcp_call' ? (item.output ?? []) : [])),
        calls: calls.map((call) => [call.name, JSON.parse(call.arguments)]),
        next: [...output, ...calls.map(({ call_id }) => ({ type: 'function_call_output', call_id, output: 'mine' }))],
      };
    },
    results: () =>
      getProviderRequest().input.flatMap(({ type, output }) => (type === 'function_call_output' ? output : [])),
    failure: (message) => ({ type: 'error', code: 'server_error', message, param: null, sequence_number: 9 }),
  },
};

describe.each(Object.keys(APIS).flatMap((name) => [false, true].map((stream) => ({ name, stream }))))(
  '$name, streaming: $stream',
  ({ name, stream }) => {
    const api = APIS[name];
    const prompt = user('add two numbers');
    const ask = (tools, fields = {}, client = createClient()) =>
      api.ask(client, stream, [prompt], { tools, ...fields });

    test("a request without a gateway entry is relayed, under the provider's name and key", async () => {
      const tools = [api.own('mine'), { ...AUTO, server_url: 'https://elsewhere.example/mcp' }];
      expect((await ask(tools, { temperature: 0.5 })).text).toBe('Hi');
      expect(getProviderRequest()).toMatchObject({ model: 'real', temperature: 0.5, tools });
      expect(provider.requests[0]!.headers.authorization).toBe(`Bearer ${PROVIDER_KEY}`);
      expect(JSON.stringify(provider.requests)).not.toContain(key);
    });

    test('without approval the client gets the call, and nothing runs', async () => {
      provider.play(ADD);
      expect((await ask([ENTRY])).calls).toEqual(ADD.calls);
      expect([getOfferedTools(), getExecutedTools()]).toEqual([['math-add', 'math-multiply'], []]);
    });

    test('the gateway runs the calls, reports failures to the model, and sums the usage', async () => {
      provider.play(
        ADD,
        {
          calls: [
            ['math-multiply', { a: 7, b: 2 }],
            ['math-add', '{"a":'],
          ],
        },
        { text: 'It is 14' },
      );
      const answer = await ask([AUTO], { tool_choice: 'required' });
      const outputs = ['7', '14', expect.stringMatching(/^Error: /)];
      expect(answer).toMatchObject({ text: 'It is 14', tokens: [36, 3], calls: [], outputs });
      expect(api.results()).toEqual(outputs);
      expect(provider.requests.map(({ body }) => body.tool_choice)).toEqual(['required', 'auto', 'none']);
    });

    test('a model that will not stop calling is stopped', async () => {
      provider.play(ADD, ADD, ADD);
      await expect(ask([AUTO])).rejects.toThrow('toolgate.chat.max_rounds');
      expect(getExecutedTools()).toEqual(['add', 'add']);
    });

    test("in a mixed turn the gateway's calls run once, and their results return with the client's", async () => {
      provider.play({ calls: [...ADD.calls!, ['mine', { x: 1 }]] }, { text: 'Both done' });
      const tools = [AUTO, api.own('mine')];
      const first = await ask(tools);
      expect(first).toMatchObject({ calls: [['mine', { x: 1 }]], outputs: ['7'] });
      expect((await api.ask(createClient(), stream, [prompt, ...first.next], { tools })).text).toBe('Both done');
      expect([api.results(), getExecutedTools()]).toEqual([['7', 'mine'], ['add']]);
    });

    test("the client's function keeps its name when a gateway tool has the same name", async () => {
      provider.play({ calls: [['mcp_math-add', { a: 1, b: 1 }]] }, ADD);
      expect(await ask([api.own('math-add'), AUTO])).toMatchObject({ calls: ADD.calls, outputs: ['2'] });
      expect(getOfferedTools()).toEqual(['math-add', 'mcp_math-add', 'math-multiply']);
    });

    test('a call that is outside allowed_tools, or truncated, does not run', async () => {
      provider.play(ADD, { ...ADD, cutShort: true });
      expect((await ask([{ ...AUTO, allowed_tools: ['multiply'] }])).calls).toEqual(ADD.calls);
      expect(await ask([AUTO])).toMatchObject({ calls: [], outputs: [] });
      expect([getOfferedTools(), getExecutedTools()]).toEqual([['math-multiply'], []]);
    });

    test('a key with tool search gets the four tools, which grant no additional access', async () => {
      const call = (tool_name): any => ['mcp_tool_call', { tool_name, arguments: { a: 1, b: 2 } }];
      provider.play(
        { calls: [['mcp_tool_search', { query: 'add' }]] },
        { calls: [call('math-add'), call('vault-open')] },
      );
      const { outputs } = await ask([AUTO], {}, createClient(searchKey));
      expect(getOfferedTools()).toEqual(['mcp_tool_search', 'mcp_tool_call', 'agent_search', 'skill_search']);
      expect(outputs).toEqual([expect.stringContaining('math-add'), '3', expect.stringContaining('not allowed')]);
    });

    test("a provider's error keeps its status and shape, but not its key", async () => {
      const error = { message: `Slow down, ${PROVIDER_KEY}`, type: 'tokens', param: null, code: 'rate_limit_exceeded' };
      const headers = { 'retry-after': '7', 'openai-organization': 'ours' };
      provider.play(
        { status: 429, raw: JSON.stringify({ error }), headers },
        { status: 401, raw: JSON.stringify({ error }) },
      );
      const limited = await ask([AUTO]).catch((thrown) => thrown);
      expect(limited).toMatchObject({ status: 429, error: { ...error, message: 'Slow down, [redacted]' } });
      expect(Object.keys(headers).map((header) => limited.headers.get(header))).toEqual(['7', null]);
      await expect(ask([AUTO])).rejects.toMatchObject({ status: 502, message: expect.stringContaining('HTTP 401') });
      expect(gateway.logs).not.toContain(PROVIDER_KEY);
    });

    test('a client that retries by itself does not run a tool twice', async () => {
      provider.play(
        ADD,
        { status: 500, raw: '{"error":{"message":"Broken"}}', headers: { 'x-should-retry': 'true' } },
        ADD,
      );
      await expect(ask([AUTO], {}, createClient(key, 2))).rejects.toThrow('Broken');
      expect(getExecutedTools()).toEqual(['add']);
    });

    test("a client disconnect cancels the provider's request", async () => {
      provider.play({ ...ADD, after: 'hang' });
      const leaving = new AbortController();
      const createInputHandler = api
        .ask(createClient(), stream, [prompt], { tools: [AUTO] }, { signal: leaving.signal })
        .catch(() => 'left');
      await expect.poll(() => provider.requests.length).toBe(1);
      leaving.abort();
      await expect.poll(() => provider.requests[0]!.closed).toBe(true);
      expect([await createInputHandler, getExecutedTools()]).toEqual(['left', []]);
    });

    test.runIf(stream)('a stream that breaks ends in an error, and its calls do not run', async () => {
      const failing = { ...ADD, after: api.failure(`Bad ${PROVIDER_KEY}`) };
      provider.play({ ...ADD, after: 'drop' }, { ...ADD, after: 'end' }, failing, failing);
      await expect(ask([AUTO])).rejects.toThrow('failed mid-request');
      await expect(ask([AUTO])).rejects.toThrow('the stream ended');
      await expect(ask([AUTO])).rejects.toThrow('Bad [redacted]');
      await expect(ask(undefined)).rejects.toThrow('Bad [redacted]');
      expect(getExecutedTools()).toEqual([]);
    });
  },
);

const chat = (fields, as = key) =>
  gateway.post('/v1/chat/completions', { model: 'gpt', messages: [user('Hi')], ...fields }, { key: as });

describe('the filter', () => {
  test("ranks the key's own tools by the last user message, and reports the selection in headers", async () => {
    const messages = [
      user('hello'),
      { role: 'assistant', content: 'Hi' },
      user([{ type: 'text', text: 'send an email' }]),
    ];
    const { headers } = await chat({ messages, tools: [ENTRY] });
    expect(getOfferedTools()).toEqual([expect.stringMatching(/^office-mail_send_\w+$/)]);
    expect(headers.get('x-litellm-semantic-filter')).toBe('6->1');
    expect(headers.get('x-litellm-semantic-filter-tools')).toBe(getOfferedTools()[0]);
  });

  test('keeps a tool that the conversation has used, and reads a message of any length', async () => {
    const mcp_calls = [
      { id: 'c', type: 'function', function: { name: 'office-weather', arguments: '{}' }, output: 'Rain' },
    ];
    const long = user(`${'zzz '.repeat(20_000)}order lunch`);
    await chat({ messages: [{ role: 'assistant', content: 'Rain', mcp_calls }, long], tools: [ENTRY] });
    expect(getOfferedTools()).toEqual(['office-chore1', 'office-weather']);
  });

  test.each([
    [{ server_url: 'litellm_proxy/mcp/office' }, 4],
    [{ headers: { 'X-MCP-Servers': 'math' } }, 2],
    [{ allowed_tools: { read_only: true } }, 1],
    [{ allowed_tools: ['vault-open'] }, undefined],
    [{}, undefined],
  ])('with no match, %j offers all its tools if they fit', async (fields, count) => {
    expect((await chat({ messages: [], tools: [{ ...ENTRY, ...fields }], tool_choice: 'auto' })).status).toBe(200);
    expect(getOfferedTools()?.length).toBe(count);
  });

  test('allowed_tools applies to a key with tool search too', async () => {
    await chat({ tools: [{ ...AUTO, allowed_tools: ['math-add'] }] }, searchKey);
    expect(getOfferedTools()).toEqual(['math-add']);
  });

  test("require_approval may name tools, and an entry's headers reach the server", async () => {
    provider.play(ADD, { calls: [['math-multiply', {}]] });
    const entry = { ...ENTRY, server_url: 'toolgate/mcp/math', headers: { 'X-Tenant': 'acme' } };
    const { body } = await chat({
      tools: [{ ...entry, require_approval: { never: { tool_names: ['add'] } } }],
      tool_choice: { type: 'mcp', server_label: 'gate', name: 'add' },
    });
    expect(getProviderRequest(0).tool_choice).toEqual({ type: 'function', function: { name: 'math-add' } });
    expect(body.choices[0].message.tool_calls).toMatchObject([{ function: { name: 'math-multiply' } }]);
    expect(upstreams.calls).toMatchObject([{ tool: 'add', headers: { 'x-tenant': 'acme' } }]);
  });

  test.each([
    [{ tools: [{ ...ENTRY, server_url: 'litellm_proxy/math' }] }, 422, 'server_url'],
    [{ tools: [{ ...ENTRY, allowed_tools: { names: [] } }] }, 422, 'allowed_tools'],
    [{ tools: [{ ...ENTRY, server_url: 'litellm_proxy/mcp/vault' }] }, 403, 'vault'],
    [{ tools: Array(33).fill(ENTRY) }, 413, 'max_entries'],
    [{ tools: [{ ...AUTO, allowed_tools: ['add'] }], n: 2 }, 400, 'n must be 1'],
    [{ model: 7 }, 422, 'model'],
    [{ model: 'gpt-none' }, 404, 'gpt-none'],
  ])('bad request %# is rejected with its cause', async (fields, status, cause) => {
    const reply = await chat(fields);
    expect([reply.status, reply.body.error.message]).toEqual([status, expect.stringContaining(cause)]);
    expect(provider.requests).toEqual([]);
  });
});

describe('response format', () => {
  const eventsOf = (text) => [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));

  test('the rounds of a stream read as one completion', async () => {
    provider.play({ ...ADD, text: 'Wait' }, { text: 'Seven' });
    const { text } = await chat({ stream: true, tools: [{ ...AUTO, allowed_tools: ['add'] }] });
    const chunks = eventsOf(text);
    expect(new Set(chunks.map(({ id }) => id)).size).toBe(1);
    expect(chunks.map(({ choices }) => choices[0].delta.content).join('')).toBe('Wait\n\nSeven');
    expect(chunks.flatMap(({ choices }) => choices[0].finish_reason ?? [])).toEqual(['stop']);
    expect(text.match(/^(event:|data: \[).*/gm)).toEqual(['data: [DONE]']);
  });

  test('the rounds of a stream read as one response', async () => {
    provider.play(ADD, { text: 'Seven' });
    const request = { model: 'gpt', input: 'add', stream: true, tools: [AUTO] };
    const events = eventsOf((await gateway.post('/v1/responses', request, { key })).text);
    expect(events.map(({ sequence_number }) => sequence_number)).toEqual([...events.keys()]);
    expect(events.map(({ type, output_index }) => `${type.slice(9)} ${output_index ?? ''}`.trim()).join()).toBe(
      'created,in_progress,output_item.added 0,mcp_call_arguments.delta 0,mcp_call_arguments.delta 0,' +
        'mcp_call_arguments.done 0,mcp_call.in_progress 0,mcp_call.completed 0,output_item.done 0,' +
        'output_item.added 1,content_part.added 1,output_text.delta 1,output_text.delta 1,output_text.done 1,' +
        'content_part.done 1,output_item.done 1,completed',
    );
    expect(events.at(-1).response.id).toBe('resp_1');
    expect(getProviderRequest().input.map(({ type, role }) => type ?? role)).toEqual([
      'user',
      'function_call',
      'function_call_output',
    ]);
  });

  test.each([false, true])(
    'a response is continued from its last round, by its owner alone (streaming: %s)',
    async (stream) => {
      const [owner, otherKey] = await Promise.all([1, 2].map(() => gateway.createKey(grant, { models: ['gpt'] })));
      const create = (as, fields) => {
        const { responses } = createClient(as);
        const request = { model: 'gpt', input: 'add', ...fields };
        return stream ? responses.stream(request).finalResponse() : responses.create(request);
      };
      provider.play(ADD, { text: 'Seven' });
      const { id } = await create(owner, { tools: [AUTO] });
      const next = await create(owner, { previous_response_id: id });
      await create(owner, { previous_response_id: next.id });
      const rejection = { status: 400, param: 'previous_response_id' };
      await expect(create(otherKey, { previous_response_id: id })).rejects.toMatchObject(rejection);
      await expect(create(owner, { previous_response_id: 'resp_\0' })).rejects.toMatchObject(rejection);
      const continued = provider.requests.map(({ body }) => body.previous_response_id);
      expect(continued).toEqual([undefined, undefined, 'resp_2', 'resp_3']);
    },
  );

  test.runIf(gateway.mode === 'cluster')('a response past response_days is forgotten', async () => {
    const create = (fields) => gateway.post('/v1/responses', { model: 'gpt', input: 'add', ...fields }, { key });
    const statusAfter = async ({ body }) => (await create({ previous_response_id: body.id })).status;
    provider.play({ raw: '{"id":"old","output":[]}' });
    const old = await create({});
    const database = await new Client(gateway.env.DATABASE_URL).connect();
    await database
      .query("UPDATE stored_responses SET created_at = now() - interval '31 days'")
      .finally(() => database.end());
    provider.play({ raw: '{"id":"recent","output":[]}' });
    const recent = await create({});
    provider.play();
    expect(await statusAfter(old)).toBe(200);
    await gateway.restart(gateway.listMembers('registry-service'));
    await expect.poll(() => statusAfter(old)).toBe(400);
    expect(await statusAfter(recent)).toBe(200);
  });

  test('items of a provider-stored conversation are not sent twice', async () => {
    provider.play(ADD, { text: 'Seven' });
    const request = { model: 'gpt', input: 'add', conversation: 'conv_1', tools: [AUTO] };
    expect((await createClient().responses.create(request)).output_text).toBe('Seven');
    expect(getProviderRequest()).toMatchObject({
      conversation: 'conv_1',
      input: [{ type: 'function_call_output', output: '7' }],
    });
  });

  test('a conversation is used only by its first owner', async () => {
    const otherKey = await gateway.createKey(grant, { models: ['gpt'] });
    const createResponse = (caller, conversation) =>
      gateway.post('/v1/responses', { model: 'gpt', input: 'Hi', conversation }, { key: caller });
    expect((await createResponse(key, 'conv_private')).status).toBe(200);
    for (const conversation of ['conv_private', { id: 'conv_private' }]) {
      expect((await createResponse(otherKey, conversation)).status).toBe(400);
    }
    expect(provider.requests).toHaveLength(1);
    expect((await createResponse(key, { id: 'conv_private' })).status).toBe(200);
  });

  test('long numbers keep their digits in both directions', async () => {
    const big = '9007199254740993';
    provider.play(ADD, { raw: `{"choices":[{"message":{"content":"x"},"finish_reason":"stop"}],"trace":${big}}` });
    const request = `{"model":"gpt","seed":${big},"messages":[{"role":"user","content":"add"}],"tools":[${JSON.stringify(AUTO)}]}`;
    expect((await gateway.post('/v1/chat/completions', request, { key })).text).toContain(`"trace":${big}`);
    expect(provider.requests.map(({ text }) => text.includes(`"seed":${big}`))).toEqual([true, true]);
  });

  test('Azure is addressed by deployment', async () => {
    await chat({ model: 'gpt-azure' });
    const url = '/openai/deployments/east/chat/completions?api-version=2024-10-21';
    expect(provider.requests).toMatchObject([{ url, headers: { 'api-key': PROVIDER_KEY } }]);
  });
});

describe('access to models', () => {
  const ok = async (path, body, as?) => {
    const reply = await gateway.post(path, body, { key: as });
    expect(reply).toMatchObject({ status: 200 });
    return reply.body;
  };
  const modelsOf = async (as) => (await createClient(as).models.list()).data.map(({ id }) => id).join();
  const keyWith = (fields) => gateway.createKey(grant, fields);

  test('a key gets what its list and its team share, and no model without a list', async () => {
    const { team_id } = await ok('/team/new', { models: ['gpt', 'other'], object_permission: grant });
    const cases: [object, string][] = [
      [{}, ''],
      [{ models: [] }, ''],
      [{ models: ['all-proxy-models'] }, 'gpt,gpt-azure,other'],
      [{ team_id }, 'gpt,other'],
      [{ team_id, models: ['gpt*'] }, 'gpt'],
      [{ team_id, models: ['no-default-models'] }, ''],
      [{ models: ['gpt'], allowed_routes: ['mcp_routes'] }, ''],
    ];
    for (const [fields, models] of cases) {
      const made = await keyWith(fields);
      expect([fields, await modelsOf(made), (await chat({}, made)).status]).toEqual([
        fields,
        models,
        models ? 200 : 403,
      ]);
    }
    expect(await modelsOf(gateway.masterKey)).toBe('gpt,gpt-azure,other');
    const [real, unreal] = [await chat({ model: 'other' }), await chat({ model: 'unreal' })];
    expect([real.status, real.text.replace("'other'", "'unreal'")]).toEqual([403, unreal.text]);
    expect((await gateway.post('/key/generate', { models: 'gpt' })).status).toBe(422);
  });

  test('a budget on the key or its team blocks models but not tools', async () => {
    const { team_id } = await ok('/team/new', { max_budget: 10, object_permission: grant });
    for (const fields of [{ max_budget: 0 }, { tpm_limit: 5 }, { team_id }]) {
      const made = await keyWith({ models: ['gpt'], ...fields });
      expect(await chat({}, made)).toMatchObject({ status: 403, text: expect.stringContaining('cannot enforce') });
      expect((await gateway.post('/mcp-rest/tools/call', { name: 'office-weather' }, { key: made })).status).toBe(200);
    }
    expect(provider.requests).toEqual([]);
  });

  test('a non-admin can neither widen models nor remove a budget', async () => {
    const { key: own, user_id } = await ok('/user/new', { models: ['gpt'], object_permission: grant });
    const members_with_roles = [{ user_id, role: 'admin' }];
    const { team_id } = await ok('/team/new', { models: ['gpt', 'other'], members_with_roles });
    const budgeted = await keyWith({ user_id, models: ['other'], max_budget: 1 });
    const routed = await keyWith({ user_id, models: ['gpt'], allowed_routes: ['mcp_routes'] });
    const wider = await keyWith({ user_id, models: ['*'] });
    const rejected: [string, object][] = [
      ...[['*'], ['gpt*'], [], null, ['all-team-models']].map((models): any => ['/key/update', { key: own, models }]),
      ['/key/regenerate', { key: own, models: ['other'] }],
      ['/key/regenerate', { key: wider }],
      ['/key/update', { key: budgeted, max_budget: null }],
      ['/key/update', { key: routed, allowed_routes: ['llm_api_routes'] }],
      ['/team/update', { team_id, models: ['*'] }],
    ];
    for (const [path, body] of rejected) {
      expect([body, (await gateway.post(path, body, { key: own })).status]).toEqual([body, 403]);
    }
    const made: [string, object, string, string][] = [
      ['/key/generate', { models: ['*'] }, own, ''],
      ['/key/generate', {}, own, ''],
      ['/key/generate', {}, budgeted, ''],
      ['/key/generate', { team_id }, own, 'gpt'],
      ['/key/generate', { team_id, models: ['*'] }, own, 'gpt'],
      ['/key/generate', { team_id }, budgeted, ''],
      ['/key/child', { tools: ['math-add'] }, own, ''],
    ];
    for (const [path, body, as, models] of made) {
      expect([body, await modelsOf((await ok(path, body, as)).key)]).toEqual([body, models]);
    }
    await ok('/key/update', { key: wider, models: ['other'] }, own);
    expect(await modelsOf(wider)).toBe('other');
  });

  test('a request counts once towards the limits, and is recorded', async () => {
    const limited = await keyWith({ models: ['gpt'], rpm_limit: 1 });
    const statuses: number[] = [];
    for (const model of ['gpt', 'gpt', 'other']) statuses.push((await chat({ model, tools: [ENTRY] }, limited)).status);
    expect(statuses).toEqual([200, 429, 403]);
    const recorded = async () =>
      (await gateway.get(`/audit/calls?key=${hash('sha256', limited)}`)).body.calls
        .map(({ tool, outcome }) => `${tool} ${outcome}`)
        .toSorted();
    await expect.poll(recorded).toEqual(['model:gpt denied', 'model:gpt ok', 'model:other denied']);
  });
});

test('with the filter off an entry is all its tools, and the other settings apply after a reload', async () => {
  const unlisted = await gateway.createKey(grant);
  gateway.writeConfig({
    mcp_servers: upstreams.config,
    model_list: [createModelEntry('gpt', 'openai/real'), createModelEntry('claude', 'claude-opus', null)],
    litellm_settings: { default_key_generate_params: { max_budget: 1 } },
    toolgate: { chat: { max_tools: 5, default_models: ['claude'], timeout: 1 } },
  });
  await expect.poll(async () => (await chat({ tools: [ENTRY] })).text).toContain('toolgate.chat.max_tools');
  // The executor lists the models, so this also waits for its reload.
  await expect
    .poll(async () => (await createClient(gateway.masterKey).models.list()).data)
    .toMatchObject([{ id: 'gpt' }]);
  expect((await chat({}, unlisted)).status).toBe(403);
  await expect
    .poll(async () => (await chat({}, await gateway.createKey(grant, { models: ['gpt'], max_budget: null }))).status)
    .toBe(403);

  provider.play({ raw: '', after: 'hang' });
  const office = { ...ENTRY, server_url: 'litellm_proxy/mcp/office' };
  const { status, headers } = await chat({ tools: [office] });
  expect([status, headers.get('x-litellm-semantic-filter'), getOfferedTools().length]).toEqual([504, null, 4]);
});
