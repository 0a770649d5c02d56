import { startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { CLIENTS, connect, parseEvents, LEGACY, MODERN, createRpcRequest, getResultText } from './fixtures/clients.ts';
import { serveMcp } from './fixtures/serve.ts';
import { IRREGULAR_TOOLS, RICH_RESULT, serveRaw, VALID_OUTPUT, createInteractiveServer } from './fixtures/upstreams.ts';

const waits: Record<string, any> = {};
const upstreams = {
  raw: await serveRaw(),
  new: await serveMcp(() => createInteractiveServer(waits)),
  old: await serveMcp(() => createInteractiveServer(waits), { modern: false }),
};
const gateway = await startToolgate({
  config: { mcp_servers: Object.fromEntries(Object.entries(upstreams).map(([name, { url }]) => [name, { url }])) },
  replicas: { gateway: 2 },
});
afterAll(async () => {
  await gateway.stop();
  for (const upstream of Object.values(upstreams)) upstream.close();
});

const createKey = (overrides = {}) => gateway.createKey({ mcp_servers: ['raw', 'new', 'old'], ...overrides });
const key = await createKey({ mcp_tool_search_enabled: true });

/** In a cluster, each request of a client goes to the next gateway. */
function open(kind, withKey = key, options = {}) {
  let turn = 0;
  const rotating = (url, init) =>
    fetch(`${url}`.replace(gateway.url, gateway.gateways.at(turn++ % gateway.gateways.length)!.url), init);
  return connect(kind, `${gateway.url}${kind === 'sse' ? '/mcp/sse' : '/mcp'}`, withKey, {
    fetch: rotating,
    ...options,
  });
}

const post = ({ body, headers }, overrides = {}, withKey = key) =>
  gateway.post('/mcp', body, { key: withKey, headers: { ...headers, ...overrides } });
const wrapInToolCall = (tool_name, input = {}, _meta?) => ({
  name: 'mcp_tool_call',
  arguments: { tool_name, arguments: input },
  _meta,
});

describe.each([LEGACY, MODERN])('results in %s', (protocolVersion) => {
  test.each([{ name: 'raw-rich' }, wrapInToolCall('raw-rich')])(
    '$name keeps every content type and unknown field',
    async (params) => {
      const { resultType, _meta, ...result } = (await post(createRpcRequest(protocolVersion, 'tools/call', params)))
        .body.result;
      delete _meta['io.modelcontextprotocol/serverInfo'];
      expect({ ...result, _meta }).toEqual(RICH_RESULT);
      expect(resultType).toBe(protocolVersion === MODERN ? 'complete' : undefined);
    },
  );

  test('long numbers and _meta survive both ways', async () => {
    const { body, headers } = createRpcRequest(
      protocolVersion,
      'tools/call',
      wrapInToolCall('raw-echo', { id: 'LONG' }, { 'example.com/ticket': 'LONG' }),
    );
    const { text } = await post({ body: JSON.stringify(body).replaceAll('"LONG"', '9007199254740993'), headers });
    expect(text).toContain('"id":9007199254740993');
    expect(text).toContain('"example.com/ticket":9007199254740993');
  });

  test("an upstream's protocol error is relayed as a protocol error", async () => {
    const { status, body } = await post(createRpcRequest(protocolVersion, 'tools/call', wrapInToolCall('raw-broken')));
    expect([status, body.error]).toEqual([200, { code: 4711, message: 'Out of paper', data: { tray: 2 } }]);
  });

  test('structured content that is not an object is wrapped only for legacy clients', async () => {
    const { result } = (await post(createRpcRequest(protocolVersion, 'tools/call', wrapInToolCall('new-primes')))).body;
    expect(result.structuredContent).toEqual(protocolVersion === MODERN ? [2, 3] : { result: [2, 3] });
  });

  test('a listed tool keeps unknown fields', async () => {
    const { tools } = (await post(createRpcRequest(protocolVersion, 'tools/list'), {}, await createKey())).body.result;
    expect(tools).toContainEqual({ name: 'raw-rich', inputSchema: { type: 'object' }, future: 1 });
  });

  test("progress comes under the caller's own token, and only to a client that reads streams", async () => {
    const request = createRpcRequest(
      protocolVersion,
      'tools/call',
      wrapInToolCall('new-report', {}, { progressToken: 'mine' }),
    );
    const progress = parseEvents((await post(request)).text).filter(
      ({ method }) => method === 'notifications/progress',
    );
    expect(progress.map(({ params }) => params)).toEqual(
      [1, 2].map((step) => ({ progressToken: 'mine', progress: step, total: 2, message: 'Busy' })),
    );
    expect(getResultText((await post(request, { accept: 'application/json' })).body.result)).toBe('reported');
  });

  test('200 callers that use one id each get their own response', async () => {
    const numbers = Array.from({ length: 200 }, (_, index) => index);
    const responses: unknown[] = [];
    for (const start of [0, 50, 100, 150]) {
      const replies = await Promise.all(
        numbers
          .slice(start, start + 50)
          .map((n) => post(createRpcRequest(protocolVersion, 'tools/call', wrapInToolCall('raw-echo', { n })))),
      );
      responses.push(...replies.map(({ body }) => [body.id, body.result.structuredContent.params.arguments.n]));
    }
    expect(responses).toEqual(numbers.map((n) => [1, n]));
  });
});

test.each(CLIENTS)('irregular tool definitions do not invalidate the list for the %s client', async (kind) => {
  const { tools } = await (await open(kind, await createKey())).client.listTools();
  const odd = tools.filter(({ name }) => name.startsWith('raw-odd'));
  expect(odd).toHaveLength(IRREGULAR_TOOLS.length);
  expect(odd[0]).toMatchObject(VALID_OUTPUT);
  expect(odd[2].inputSchema).toEqual({ type: 'object', properties: { any: {}, none: { not: {} } } });
});

test('REST gives the same result', async () => {
  expect((await gateway.callTool(key, 'raw-rich')).body).toEqual(RICH_RESULT);
  const { text } = await gateway.callTool(key, 'raw-echo', '{"id":9007199254740993}');
  expect(text).toContain('"id":9007199254740993');
});

describe("the direct relay returns the same bytes as the SDK's transports", () => {
  const CALLS = {
    result: wrapInToolCall('raw-rich'),
    search: { name: 'mcp_tool_search', arguments: { query: 'report' } },
    'denied tool': wrapInToolCall('elsewhere-tool'),
    'protocol error': wrapInToolCall('raw-broken'),
    'structured content that is not an object': wrapInToolCall('new-primes'),
    'misplaced arguments': { name: 'mcp_tool_call', tool_name: 'raw-rich' },
    'bad arguments': { name: 'mcp_tool_call', arguments: [] },
    'unsupported input request': wrapInToolCall('new-confirm'),
  };
  // `requestState` is encrypted with a random nonce.
  const toComparable = ({ status, headers, text }) => [
    status,
    headers.get('content-type'),
    text.replace(/"requestState":"[^"]*"/, ''),
  ];

  // A base64-encoded `Mcp-Name` header or a batch routes the request through the SDK's transports.
  test.each(
    Object.entries({
      ...CALLS,
      stream: wrapInToolCall('new-report', {}, { progressToken: 7 }),
      logs: wrapInToolCall('new-report', {}, { 'io.modelcontextprotocol/logLevel': 'debug' }),
      'input request': wrapInToolCall(
        'new-confirm',
        {},
        { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } },
      ),
      'invalid log level': wrapInToolCall('raw-rich', {}, { 'io.modelcontextprotocol/logLevel': 'loud' }),
      'invalid capabilities': wrapInToolCall('raw-rich', {}, { 'io.modelcontextprotocol/clientCapabilities': [] }),
    }),
  )('2026: %s', async (_, params) => {
    const request = createRpcRequest(MODERN, 'tools/call', params, 'the id');
    const general = await post(request, { 'mcp-name': `=?base64?${btoa(params.name)}?=` });
    expect(toComparable(await post(request))).toEqual(toComparable(general));
  });

  test.each(Object.entries(CALLS))('2025: %s', async (_, params) => {
    const { body, headers } = createRpcRequest(LEGACY, 'tools/call', params, 'the id');
    const [fast, general] = [await post({ body, headers }), await post({ body: [body], headers })];
    expect([general.status, general.text.replace(/^\[(.*)\]$/, '$1')]).toEqual([fast.status, fast.text]);
  });

  test.each([{ 'mcp-name': 'other' }, { 'mcp-method': 'tools/list' }, { 'mcp-protocol-version': LEGACY }])(
    'a call whose header says %j is rejected',
    async (wrong) => {
      const { status, body } = await post(createRpcRequest(MODERN, 'tools/call', wrapInToolCall('raw-rich')), wrong);
      expect([status, body.error.code]).toEqual([400, -32020]);
    },
  );
});

describe.each([...CLIENTS, 'sse'].flatMap((kind) => ['new', 'old'].map((server) => [kind, server])))(
  'the %s client and the %s upstream',
  (kind, server) => {
    const run = (mcp, tool, input = {}, options = {}) =>
      mcp.call('mcp_tool_call', { tool_name: `${server}-${tool}`, arguments: input }, options);

    test('logs at or above the selected level are delivered', async () => {
      const mcp = await open(kind);
      const modern = kind === '2.x, 2026';
      if (!modern) await mcp.client.setLoggingLevel('warning');
      const _meta = modern ? { 'io.modelcontextprotocol/logLevel': 'warning' } : undefined;
      await expect
        .poll(async () => {
          mcp.notifications.length = 0;
          await run(mcp, 'report', {}, { _meta });
          return mcp.notifications.map(({ params }) => params);
        })
        .toEqual([{ level: 'error', data: { trouble: true } }]);
    });

    test('a cancellation stops only its own call, upstream too', async () => {
      const [cancellingClient, otherClient] = [await open(kind), await open(kind)];
      const [cancelledTag, otherTag] = [`${kind} ${server} quits`, `${kind} ${server} stays`];
      const abort = new AbortController();
      const cancelled = run(cancellingClient, 'wait', { tag: cancelledTag }, { signal: abort.signal }).catch(
        () => 'cancelled',
      );
      const kept = run(otherClient, 'wait', { tag: otherTag });
      await expect.poll(() => cancelledTag in waits && otherTag in waits).toBe(true);
      abort.abort();
      await expect.poll(() => waits[cancelledTag].cancelled).toBe(true);
      waits[otherTag].release();
      expect([await cancelled, getResultText(await kept)]).toEqual(['cancelled', `released ${otherTag}`]);
    });

    test('each input request reaches its own caller', async () => {
      const texts = await Promise.all(
        ['Ada', 'Bo'].map(async (name) => {
          const answer = ({ message }) => ({ action: 'accept', content: { name: `${name} (${message})` } });
          return getResultText(await run(await open(kind, key, { answer }), 'confirm', { tag: name }));
        }),
      );
      expect(texts).toEqual(['accept Ada (Who is Ada?)', 'accept Bo (Who is Bo?)']);
    });

    test('a client without the input capability gets an error', async () => {
      const outcome = await run(await open(kind), 'confirm').then(
        (result) => result.isError && getResultText(result),
        (error) => error.message,
      );
      expect(outcome).toMatch(/elicitation|cannot answer/);
    });

    test('prompts and resources pass under the same access rule', async () => {
      const { client } = await open(kind, await createKey({ mcp_servers: [server] }));
      expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual([`${server}-greet`]);
      expect((await client.getPrompt({ name: `${server}-greet` })).messages[0].content.text).toBe('Hello');
      expect((await client.readResource({ uri: 'note://today' })).contents[0].text).toBe('Sunny');
      await expect(client.getPrompt({ name: `${server === 'new' ? 'old' : 'new'}-greet` })).rejects.toThrow(/./);
    });
  },
);
