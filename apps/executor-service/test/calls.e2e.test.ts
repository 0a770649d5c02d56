import { startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import {
  createAcceptResponse,
  PROTOCOL_MODES,
  createMcpCaller,
  createRestCaller,
  getText,
  waitUntilListed,
} from './fixtures/callers.ts';
import {
  startLegacySseServer,
  startModernServer,
  startSessionServer,
  startHttpServer,
  createRawHandler,
  createStdioConfig,
} from './fixtures/hosts.ts';

const RESULT_BYTES = 6_000_000;
const RICH = {
  content: [
    { type: 'text', text: 'one', unknown: 1 },
    { type: 'image', data: 'aGk=', mimeType: 'image/png' },
    { type: 'audio', data: 'aGk=', mimeType: 'audio/wav' },
    { type: 'resource_link', uri: 'file:///a', name: 'a' },
  ],
  structuredContent: { a: [1, null] },
  _meta: { 'example.com/tag': 1 },
  unknown: true,
  isError: false,
};

let drops = 0;
let lingered = false;
const rawHandler = createRawHandler({
  rich: () => JSON.stringify(RICH),
  digits: ({ body }) => `{"content":[],"structuredContent":${/"arguments":(\{.*?\})/.exec(body)?.[1]}}`,
  meta: ({ body }) => JSON.stringify({ content: [], structuredContent: JSON.parse(body).params._meta }),
  linger({ frame, response }) {
    response.on('close', () => (lingered = true)).writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${frame('{"content":[{"type":"text","text":"answered"}]}')}\n\n`);
  },
  drop: ({ response }) => void (drops++, response.destroy()),
  garble: ({ response }) => void response.writeHead(200, { 'content-type': 'application/json' }).end('{"jsonrpc":'),
  deep: () => `{"content":[],"structuredContent":${'['.repeat(5_000)}${']'.repeat(5_000)}}`,
  korean({ input: { times, stream }, frame, response }) {
    const message = frame(`{"content":[{"type":"text","text":"${'한'.repeat(times)}"}]}`);
    const bytes = Buffer.from(stream ? `data: ${message}\r\n\r\n` : message);
    response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json; charset=utf-8' });
    for (let start = 0; start < bytes.length; start += 10_000) response.write(bytes.subarray(start, start + 10_000));
    response.end();
  },
});
const elsewhere: string[] = [];
const other = await startHttpServer((request, response) => response.end(String(elsewhere.push(request.url))));
const raw = await startHttpServer((request, response) => {
  const location = { '/moved': '/mcp', '/away': other.url }[request.url as string];
  return location ? response.writeHead(307, { location }).end() : rawHandler(request, response);
});
const [old, resumable, sse, modern] = await Promise.all([
  startSessionServer(),
  startSessionServer({ resumable: true }),
  startLegacySseServer(),
  startModernServer(),
]);

const listed = {
  raw: { url: raw.url },
  moved: { url: raw.url.replace('/mcp', '/moved') },
  old: { url: old.url },
  resumable: { url: resumable.url },
  sse: { url: sse.url, transport: 'sse' },
  undeclared_sse: { url: sse.url },
  common: { url: sse.url, isolation: 'shared' },
  modern: { url: modern.url },
  pipe: createStdioConfig('legacy'),
  modern_pipe: createStdioConfig('modern'),
  hasty: { url: old.url, timeout: 2 },
  brief: { url: old.url, max_duration: 1 },
  guarded: {
    url: old.url,
    confirm_tools: ['note', 'ask'],
    allowed_params: { set: ['value'] },
    argument_rules: [
      { tools: ['echo'], argument: 'path', under: '/srv/data' },
      { argument: 'branch.name', pattern: 'dev/\\w+' },
    ],
  },
};
const gateway = await startToolgate({
  // In a cluster, about half of these calls are forwarded to the replica that owns their session.
  replicas: { 'executor-service': 2 },
  config: {
    mcp_servers: { ...listed, away: { url: raw.url.replace('/mcp', '/away') } },
    toolgate: { limits: { result_bytes: RESULT_BYTES }, upstreams: { validation_timeout: 1 } },
  },
});
afterAll(async () => {
  await gateway.stop();
  for (const host of [raw, other, old, resumable, sse, modern]) host.close();
});
await waitUntilListed(gateway, Object.keys(listed));
const defaultCaller = await createRestCaller(gateway, ...Object.keys(listed));

// Started early, so that the wait for its stream to close overlaps other tests.
const lingering = defaultCaller.callForText('raw-linger');

describe('names', () => {
  test('an inaccessible server and a nonexistent one get the same 403', async () => {
    const { callForText } = await createRestCaller(gateway, 'raw');
    const errorStatus = '403 {"detail":"User not allowed to call this tool. Allowed MCP servers: [raw]"}';
    expect(await Promise.all(['old-get', 'old-absent', 'absent-get'].map((name) => callForText(name)))).toEqual([
      errorStatus,
      errorStatus,
      errorStatus,
    ]);
  });

  test('an unknown name gets accessible suggestions, and an ambiguous one its candidates', async () => {
    const { callForText } = await createRestCaller(gateway, 'old', 'modern');
    expect(await callForText('old-backtrak')).toMatch(/^404 .*Nearest names: old-backtrack/);
    expect(await callForText('old-backtrak')).not.toMatch(/sse|pipe/);
    expect(await callForText('echo')).toContain('Call one of: modern-echo, old-echo.');
    expect(await callForText('get')).toBe('nothing');
    expect(await callForText(`old-\0\ud800${'x'.repeat(100_000)}`)).toMatch(/^404/);
  });

  test.each(PROTOCOL_MODES)(
    'a misspelled prefix gets the nearest names over %s MCP, and the fixed 403 over REST',
    async (protocolMode) => {
      const { key, callForText } = await createMcpCaller(gateway, protocolMode, ['old']);
      const errorStatus = 'User not allowed to call this tool. Allowed MCP servers: [old]';
      expect(await callForText('odl-backtrack')).toContain(`${errorStatus}. Nearest names: old-backtrack`);
      expect((await gateway.post('/mcp-rest/tools/call', { name: 'odl-backtrack' }, { key })).body).toEqual({
        detail: errorStatus,
      });
    },
  );

  test('calls and denials are recorded', async () => {
    const { key, callForText } = await createRestCaller(gateway, 'old');
    for (const name of ['old-get', 'old-fail', 'old-\0', 'raw-rich']) await callForText(name);
    await expect
      .poll(async () =>
        (await gateway.get('/audit/calls', { key })).body.calls
          .map(({ tool, outcome }) => `${tool} ${outcome}`)
          .toSorted(),
      )
      .toEqual(['old-fail tool_error', 'old-get ok', 'old-\uFFFD invalid', 'raw-rich denied']);
  });
});

describe('results', () => {
  test('every content type and unknown field arrives, also after a redirect', async () => {
    expect((await defaultCaller.call('raw-rich')).body).toEqual(RICH);
    expect((await defaultCaller.call('moved-rich')).body).toEqual(RICH);
    expect(elsewhere).toEqual([]);
  });

  test('a modern result loses only its connection-specific fields', async () => {
    expect((await defaultCaller.call('modern-echo')).body).toEqual({
      content: [{ type: 'text', text: '{}' }],
      isError: false,
    });
  });

  test('a failed tool keeps isError and its text, and does not count as an outage', async () => {
    for (let call = 0; call < 6; call++) {
      expect((await defaultCaller.call('old-fail')).body).toEqual({
        content: [{ type: 'text', text: 'out of stock' }],
        isError: true,
      });
    }
  });

  test("a caller's _meta goes upstream, without the protocol's keys", async () => {
    const _meta = { progressToken: 1, 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'example.com/tag': 1 };
    const { body } = await gateway.post(
      '/mcp-rest/tools/call',
      { name: 'raw-meta', _meta },
      { key: defaultCaller.key },
    );
    expect(body.structuredContent).toEqual({ 'example.com/tag': 1 });
  });

  test('large numbers keep their precision in both directions', async () => {
    const body = '{"name":"raw-digits","arguments":{"id":9007199254740993}}';
    expect((await gateway.post('/mcp-rest/tools/call', body, { key: defaultCaller.key })).text).toContain(
      '{"id":9007199254740993}',
    );
  });

  test.each([
    ['raw-korean', {}],
    ['raw-korean', { stream: true }],
    ['pipe-repeat', { piece: '한' }],
    ['sse-repeat', { piece: '한' }],
  ])('%s %j: 5 MB arrive intact, and a result over the limit fails alone', async (tool, input) => {
    const [tooLarge, fitting] = await Promise.all(
      [2_000_001, 1_700_000].map((times) => defaultCaller.callForText(tool, { ...input, times })),
    );
    expect(fitting === '한'.repeat(1_700_000)).toBe(true);
    expect(tooLarge.slice(0, 500)).toMatch(/6000\d{3} bytes, and toolgate.limits.result_bytes is 6000000/);
  });

  test('a truncated or too deeply nested response fails immediately', async () => {
    expect(await defaultCaller.callForText('raw-garble')).toContain('outcome is unknown');
    expect(await defaultCaller.callForText('raw-deep')).toContain('json_depth');
  });

  test('a dropped call is not replayed', async () => {
    expect(await defaultCaller.callForText('raw-drop')).toMatch(/^502 .*outcome is unknown/);
    expect(drops).toBe(1);
  });

  test('a server that supports only HTTP+SSE is detected', async () => {
    expect(await defaultCaller.callForText('undeclared_sse-get')).toBe('nothing');
  });

  test('a stream that its server pauses is resumed', async () => {
    expect(await defaultCaller.callForText('resumable-pause')).toBe('resumed');
  });

  test("a child's non-protocol output neither fails calls nor floods the log", async () => {
    expect([await defaultCaller.callForText('pipe-noisy'), await defaultCaller.callForText('pipe-noisy')]).toEqual([
      'heard',
      'heard',
    ]);
    expect(await defaultCaller.callForText('pipe-exit')).toMatch(/exited with code 3.*outcome is unknown/);
    expect(await defaultCaller.callForText('pipe-get')).toBe('nothing');
    expect(gateway.logs).not.toContain('x'.repeat(3_000));
  });
});

describe('arguments', () => {
  test('are checked in the dialect of their schema, with an error that shows it', async () => {
    expect(await defaultCaller.callForText('old-pair', { pair: ['a', 1] })).toBe('{"pair":["a",1]}');
    expect(await defaultCaller.callForText('old-pair', { pair: ['a', 'b'] })).toMatch(
      /arguments.pair.1 must be number.*inputSchema is \{/,
    );
    expect(await defaultCaller.callForText('old-pair', '[1]')).toContain('must be a JSON object');
    expect(await defaultCaller.callForText('old-unresolvable', { a: 1 })).toBe('{"a":1}');
  });

  test('a pattern with catastrophic backtracking blocks only its own call', async () => {
    const stalled = defaultCaller.callForText('old-backtrack', { word: `${'a'.repeat(60)}!` });
    expect(await defaultCaller.callForText('old-get')).toBe('nothing');
    expect(await stalled).toContain('validation took over 1 s');
    expect(await defaultCaller.callForText('old-backtrack', { word: 'aaa' })).toBe('{"word":"aaa"}');
  });

  test('argument_rules reject a call, and never modify it', async () => {
    const fine = { path: '/srv/data/a/../b', branch: { name: 'dev/x' } };
    expect(await defaultCaller.callForText('guarded-echo', fine)).toBe(JSON.stringify(fine));
    expect(await defaultCaller.callForText('guarded-echo', { path: ['/srv/data/a', '/srv/data/../etc'] })).toMatch(
      /^403 .*under \/srv\/data/,
    );
    expect(await defaultCaller.callForText('guarded-get', { branch: { name: 'main dev/x' } })).toMatch(
      /^403 .*match the pattern/,
    );
    expect(await defaultCaller.callForText('guarded-set', { value: 1, force: true })).toMatch(
      /^403 .*Parameters \[force\] are not allowed/,
    );
  });

  test('are mirrored in headers by x-mcp-header, and a tool with an invalid annotation is dropped', async () => {
    expect(await defaultCaller.callForText('modern-routed', { region: 'eu' })).toBe('eu');
    expect(await defaultCaller.callForText('modern-routed', { region: '서울' })).toBe('=?base64?7ISc7Jq4?=');
    expect(await defaultCaller.callForText('modern-misrouted')).toMatch(/^404/);
  });
});

describe.each(['old', 'sse', 'modern', 'pipe', 'modern_pipe'])('a call to %s', (server) => {
  // One key for each part, so that a stdio server starts few processes.
  const keys = Promise.all([1, 2].map(() => gateway.createKey({ mcp_servers: [server] })));
  const connect = async (protocolMode, index, onElicit?) =>
    createMcpCaller(gateway, protocolMode, [server], { key: (await keys)[index], onElicit });

  test.each(PROTOCOL_MODES)('routes each input request to its own %s caller, and runs once', async (protocolMode) => {
    const callers = await Promise.all(
      ['ann', 'bob'].map((name, index) =>
        connect(protocolMode, index, ({ message }) => createAcceptResponse(`${name}:${message}`)),
      ),
    );
    const results = await Promise.all(
      callers.map(({ callForText }, index) => callForText(`${server}-ask`, { label: protocolMode + index })),
    );
    expect(results).toEqual([`ann:${protocolMode}0 ann:${protocolMode}0`, `bob:${protocolMode}1 bob:${protocolMode}1`]);
    expect((await callers[0].callForText(`${server}-events`)).split(`asked ${protocolMode}0`)).toHaveLength(2);
  });

  test('stops upstream when it is cancelled, and no other does', async () => {
    const callers = await Promise.all(
      PROTOCOL_MODES.map((protocolMode, index) => connect(protocolMode, index, () => createAcceptResponse(''))),
    );
    const controllers = callers.map(() => new AbortController());
    const events = (index) => callers[index].callForText(`${server}-events`);
    for (const [index, { callForText }] of callers.entries()) {
      void callForText(`${server}-hold`, { label: index }, { signal: controllers[index].signal });
      await expect.poll(() => events(index)).toContain(`started ${index}`);
    }
    controllers[0].abort();
    await expect.poll(() => events(0)).toContain('cancelled 0');
    expect(await events(1)).not.toContain('cancelled 1');
    controllers[1].abort();
    await expect.poll(() => events(1)).toContain('cancelled 1');
  });

  test('reports progress and logs', async () => {
    const { client, callForText } = await connect('legacy', 0, () => createAcceptResponse(''));
    const received: unknown[] = [];
    client.setNotificationHandler('notifications/message', ({ params }) => void received.push(params.data));
    await callForText(`${server}-report`, { steps: 2 }, { onprogress: ({ progress }) => received.push(progress) });
    await callForText(`${server}-log`);
    await expect.poll(() => received).toEqual([1, 2, 'logged']);
  });

  test('fails with the cause if it needs input that the caller does not support', async () => {
    expect(await defaultCaller.callForText(`${server}-ask`, { label: 'mute' })).toMatch(/elicitation/);
  });
});

describe('input requests', () => {
  test("one sent outside the call's stream reaches the caller", async () => {
    const { callForText } = await createMcpCaller(gateway, 'modern', ['old'], {
      onElicit: () => createAcceptResponse('ann'),
    });
    expect(await callForText('old-askAside', { label: 'aside' })).toBe('ann');
  });

  test('one that could be for either of two keys reaches neither', async () => {
    const asked: string[] = [];
    const onElicit = ({ message }) => (asked.push(message), createAcceptResponse('ann'));
    const [ann, bob] = await Promise.all(
      [1, 2].map(() => createMcpCaller(gateway, 'modern', ['common'], { onElicit })),
    );
    const cancellation = new AbortController();
    void bob.callForText('common-hold', { label: 'common' }, { signal: cancellation.signal });
    await expect.poll(() => ann.callForText('common-events')).toContain('started common');
    expect(await ann.callForText('common-ask', { label: 'unclear' })).toContain('cannot tell which caller');
    cancellation.abort();
    await expect.poll(() => ann.callForText('common-ask', { label: 'clear' })).toBe('ann ann');
    expect(asked).toEqual(['clear', 'clear']);
  });

  test('one that could be for either of two clients of a key never reaches the wrong one', async () => {
    const key = await gateway.createKey({ mcp_servers: ['sse'] });
    const connect = (protocolMode, name) =>
      createMcpCaller(gateway, protocolMode, [], {
        key,
        onElicit: ({ message }) => createAcceptResponse(`${name}:${message}`),
      });
    const [ann, bob, eve] = await Promise.all([
      connect('legacy', 'ann'),
      connect('legacy', 'bob'),
      connect('modern', 'eve'),
    ]);
    const waited = [bob, eve].map(({ callForText }, label) => callForText('sse-wait', { label }));
    await expect.poll(() => sse.seen.events).toEqual(expect.arrayContaining(['waiting 0', 'waiting 1']));
    expect(await ann.callForText('sse-ask', { label: 'unclear' })).toContain('cannot tell which caller');
    expect(await ann.callForText('sse-askAndRelease', { label: 'last' })).toBe('ann:last');
    expect(await Promise.all(waited)).toEqual(['waited', 'waited']);
    expect(await Promise.all([1, 2].map(() => ann.callForText('sse-ask', { label: 'own' })))).toEqual(
      Array(2).fill('ann:own ann:own'),
    );
  });

  test('one delivered through another call of the same client outlives that call', async () => {
    const { callForText } = await createMcpCaller(gateway, 'legacy', ['sse'], {
      onElicit: () => createAcceptResponse('ann'),
    });
    const asking = callForText('sse-askLate', { label: 'late' });
    await expect.poll(() => sse.seen.events).toContain('waiting late');
    expect([await callForText('sse-release'), await asking]).toEqual(['released', 'ann']);
  });

  test('a rate-limited input response is retried, and the call continues', async () => {
    const body = { max_parallel_requests: 1, object_permission: { mcp_servers: ['old'] } };
    const { key } = (await gateway.post('/key/generate', body)).body;
    const cancellation = new AbortController();
    const onElicit = async () => {
      void callForText('old-hold', { label: 'in the way' }, { signal: cancellation.signal });
      await expect.poll(() => old.seen.events).toContain('started in the way');
      return createAcceptResponse('ann');
    };
    const { callForText } = await createMcpCaller(gateway, 'legacy', [], { key, onElicit });
    const asking = callForText('old-askAside', { label: 'limited' });
    await expect.poll(async () => (await gateway.get('/audit/calls', { key })).text).toContain('rate_limited');
    cancellation.abort();
    expect(await asking).toBe('ann');
  });

  test("a call that is cancelled while it awaits input stops upstream, even at its key's rate limit", async () => {
    const { key } = (await gateway.post('/key/generate', { rpm_limit: 1, object_permission: { mcp_servers: ['old'] } }))
      .body;
    const cancellation = new AbortController();
    const { callForText } = await createMcpCaller(gateway, 'legacy', [], {
      key,
      onElicit: () => new Promise(() => cancellation.abort()),
    });
    await callForText('old-ask', { label: 'unanswered' }, { signal: cancellation.signal });
    await expect.poll(() => old.seen.events).toContain('cancelled unanswered');
  });

  test('the completion of a URL elicitation is sent only to the client that received it', async () => {
    const key = await gateway.createKey({ mcp_servers: ['old'] });
    const received = { ann: [], bob: [] };
    const [ann, bob] = await Promise.all(
      Object.values(received).map(async (ids: unknown[]) => {
        const caller = await createMcpCaller(gateway, 'legacy', [], { key, onElicit: () => ({ action: 'accept' }) });
        caller.client.setNotificationHandler(
          'notifications/elicitation/complete',
          ({ params }) => void ids.push(params.elicitationId),
        );
        return caller;
      }),
    );
    expect(await ann.callForText('old-visit', { id: 'asked' })).toBe('accept');
    expect(await bob.callForText('old-visit', { id: 'refused', refuse: true })).toContain('URL elicitation required');
    for (const id of ['unknown', 'asked', 'refused']) await ann.callForText('old-visited', { id });
    await expect.poll(() => received).toEqual({ ann: ['asked'], bob: ['refused'] });
  });

  test('requestState is valid only for its key and arguments, and a suspended call resumes once', async () => {
    const [ann, bob] = await Promise.all(
      [1, 2].map(() => createMcpCaller(gateway, 'modern', ['old'], { onElicit: () => createAcceptResponse('') })),
    );
    const round = ({ client }, label, more = {}): Promise<any> =>
      client.request(
        { method: 'tools/call', params: { name: 'old-ask', arguments: { label }, ...more } },
        { allowInputRequired: true },
      );
    const { requestState, inputRequests } = await round(ann, 'sealed');
    const retry = { requestState, inputResponses: { [Object.keys(inputRequests)[0]]: createAcceptResponse('ann') } };
    await expect(round(bob, 'sealed', retry)).rejects.toThrow('not issued for this key');
    await expect(round(ann, 'altered', retry)).rejects.toThrow('not issued for this key');
    expect((await round(ann, 'sealed', retry)).resultType).toBe('input_required');
    await expect(round(ann, 'sealed', retry)).rejects.toThrow('already received a response');
  });

  test.each(PROTOCOL_MODES)('confirm_tools run only once a %s user accepts', async (protocolMode) => {
    const asked: string[] = [];
    const onElicit = ({ message }) => (
      asked.push(message),
      message.includes('refuse') ? { action: 'decline' } : createAcceptResponse('ann')
    );
    const { callForText } = await createMcpCaller(gateway, protocolMode, ['guarded'], { onElicit });
    expect(await callForText('guarded-note', { label: `refuse ${protocolMode}` })).toContain('did not confirm');
    expect(await defaultCaller.callForText('guarded-note', { label: 'refuse rest' })).toContain(
      'this client does not support elicitation',
    );
    expect(await callForText('guarded-ask', { label: 'then' })).toBe('ann ann');
    expect(asked.slice(1)).toEqual(['Allow guarded-ask to run with these arguments? {"label":"then"}', 'then', 'then']);
    expect(old.seen.events.join()).not.toContain('refuse');
  });
});

test('progress extends the timeout, up to max_duration', async () => {
  const { callForText } = await createMcpCaller(gateway, 'modern', ['hasty', 'brief']);
  const options = { onprogress() {} };
  expect(
    await Promise.all([
      callForText('hasty-report', { steps: 12 }, options),
      callForText('brief-report', { steps: 500 }, options),
      callForText('hasty-hold', { label: 'late' }),
    ]),
  ).toEqual([
    'reported',
    expect.stringContaining('its max_duration is 1 s'),
    expect.stringContaining('no result or progress for 2 s'),
  ]);
  await expect.poll(() => old.seen.events).toContain('cancelled late');
});

test('a changed tool list reaches the catalog, in either protocol version', async () => {
  await defaultCaller.callForText('old-grow', { name: 'sprout' });
  modern.seen.extraTools.push('sprout');
  modern.handler.notify.toolsChanged();
  for (const server of ['old', 'modern'])
    await expect.poll(() => defaultCaller.callForText(`${server}-sprout`)).toBe('{}');
});

test("prompts and resources go to their own server, in the key's own session", async () => {
  const { client, callForText } = await createMcpCaller(gateway, 'modern', ['old', 'sse', 'raw', 'away']);
  expect((await client.listPrompts()).prompts).toEqual([{ name: 'old-greet' }, { name: 'sse-greet' }]);
  expect((await client.getPrompt({ name: 'sse-greet' })).description).toBe('greet');
  await expect(client.getPrompt({ name: 'pipe-greet' })).rejects.toThrow('not found');

  await callForText('old-set', { value: 'in old' });
  await callForText('sse-set', { value: 'in sse' });
  const uris = (await client.listResources()).resources.map(({ uri }) => uri);
  const contents = await Promise.all(uris.map(async (uri) => (await client.readResource({ uri })).contents[0]));
  expect(contents).toEqual([
    { uri: 'memo://stored', text: 'in old' },
    { uri: 'toolgate://sse/memo://stored', text: 'in sse' },
  ]);
  expect(getText(await client.callTool({ name: 'old-get' }))).toBe('in old');
});

test('a subscription receives updates, and ends upstream when the key loses the server', async () => {
  const { key, client, callForText } = await createMcpCaller(gateway, 'modern', ['old', 'sse']);
  const updated: string[] = [];
  client.setNotificationHandler('notifications/resources/updated', ({ params }) => void updated.push(params.uri));
  await client.listen({ resourceSubscriptions: ['toolgate://sse/memo://stored'] });
  await expect.poll(() => callForText('sse-touch')).toBe('1');
  await expect.poll(() => updated).toEqual(['toolgate://sse/memo://stored']);

  expect(sse.seen.events).not.toContain('unsubscribed');
  await gateway.post('/key/update', { key, object_permission: { mcp_servers: ['old'] } });
  await expect.poll(() => sse.seen.events).toContain('unsubscribed');
});

test('a stream that is left open after its response is closed', async () => {
  expect(await lingering).toBe('answered');
  await expect.poll(() => lingered).toBe(true);
});
