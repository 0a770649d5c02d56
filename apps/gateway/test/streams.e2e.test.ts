import { startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { connect, parseEvents, LEGACY, MODERN, createRpcRequest, getResultText } from './fixtures/clients.ts';
import { serveMcp } from './fixtures/serve.ts';
import { createInteractiveServer } from './fixtures/upstreams.ts';

const STREAMS_PER_KEY = 6;

const waits: Record<string, any> = {};
const upstreams = {
  new: await serveMcp(() => createInteractiveServer(waits)),
  old: await serveMcp(() => createInteractiveServer(waits), { modern: false }),
};
const gateway = await startToolgate({
  config: {
    mcp_servers: { new: { url: upstreams.new.url }, old: { url: upstreams.old.url } },
    toolgate: { mcp: { keep_alive: 1, question_timeout: 1, streams_per_key: STREAMS_PER_KEY } },
  },
  replicas: { gateway: 2 },
});
afterAll(async () => {
  await gateway.stop();
  for (const upstream of Object.values(upstreams)) upstream.close();
});

const createKey = (overrides = {}) => gateway.createKey({ mcp_servers: ['new', 'old'], ...overrides });
const key = await createKey();

// In a cluster, requests go to the first gateway and streams to the last.
const post = ({ body, headers }, overrides = {}, withKey = key) =>
  gateway.post('/mcp', body, { key: withKey, headers: { ...headers, accept: 'application/json', ...overrides } });

async function initialize(withKey) {
  const params = { protocolVersion: LEGACY, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const reply = await post(createRpcRequest(LEGACY, 'initialize', params), {}, withKey);
  return { 'mcp-session-id': reply.headers.get('mcp-session-id')! };
}

/** Sends a request whose response is an event stream, and collects its text. */
async function stream(withKey, { body, headers }: any, api = gateway.gateways.at(-1)!) {
  const response = await fetch(`${api.url}/mcp`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${withKey}`, accept: 'text/event-stream', ...headers },
    body: JSON.stringify(body),
  });
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  const received = { text: '', ended: false, broken: false };
  const sink = new WritableStream({ write: (chunk) => void (received.text += chunk) });
  const end = () => (received.ended = true);
  void response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => (received.broken = true))
    .then(end);
  return received;
}

describe('sessions of legacy clients', () => {
  const ping = createRpcRequest(LEGACY, 'ping');

  test("another key's session is rejected, an unknown one is ignored, and an ended one returns 404", async () => {
    const session = await initialize(key);
    expect((await post(ping, session, await createKey())).status).toBe(403);
    expect((await post(ping, { 'mcp-session-id': 'from-another-gateway' })).status).toBe(200);
    const notificationStream = await stream(key, { headers: session });
    await expect
      .poll(async () => {
        await gateway.request('DELETE', '/mcp', { key, headers: session });
        return notificationStream.ended;
      })
      .toBe(true);
    expect((await post(ping, session)).status).toBe(404);
  });

  test('a GET with no session is a 405', async () => {
    expect((await gateway.get('/mcp', { key, headers: { accept: 'text/event-stream' } })).status).toBe(405);
  });
});

describe.each([LEGACY, MODERN])('open streams in %s', (protocolVersion) => {
  const listen = async (withKey, notifications: object = { toolsListChanged: true }) =>
    stream(
      withKey,
      protocolVersion === MODERN
        ? createRpcRequest(protocolVersion, 'subscriptions/listen', { notifications })
        : { headers: await initialize(withKey) },
    );

  test('only a full-list client whose own list changed is notified', async () => {
    const name = `added${protocolVersion.slice(0, 4)}`;
    const searchClient = await listen(await createKey({ mcp_tool_search_enabled: true }));
    const unaffected = await listen(await createKey());
    const admin = await listen(gateway.masterKey);
    await gateway.post('/v1/mcp/server', { server_name: name, transport: 'http', url: upstreams.new.url });
    await expect.poll(() => admin.text).toContain('notifications/tools/list_changed');

    const granted = await createKey({ mcp_servers: ['old'] });
    const grantee = await listen(granted);
    await gateway.post('/key/update', { key: granted, object_permission: { mcp_servers: ['old', 'new'] } });
    await expect.poll(() => grantee.text).toContain('notifications/tools/list_changed');
    expect(searchClient.text + unaffected.text).not.toContain('list_changed');
  });

  test("an upstream's change of prompts reaches only the keys that may use it", async () => {
    const unaffected = await listen(await createKey({ mcp_servers: ['old'] }), { promptsListChanged: true });
    const user = await listen(key, { promptsListChanged: true });
    await expect
      .poll(() => (upstreams.new.notify.promptsChanged(), user.text))
      .toContain('notifications/prompts/list_changed');
    expect(unaffected.text).not.toContain('list_changed');
  });

  test('updates of a resource reach its subscriber, and a key without the server cannot subscribe', async () => {
    const uri = 'note://today';
    const subscribe = async (withKey) => {
      if (protocolVersion === MODERN) {
        const notificationStream = await listen(withKey, { resourceSubscriptions: [uri] });
        await vi.waitUntil(() => notificationStream.text.includes('acknowledged'), 20_000);
        return { notices: notificationStream, agreed: notificationStream.text.includes(uri) };
      }
      const session = await initialize(withKey);
      const { body } = await post(createRpcRequest(protocolVersion, 'resources/subscribe', { uri }), session, withKey);
      return { notices: await stream(withKey, { headers: session }), agreed: !body.error };
    };
    const unauthorized = await subscribe(await createKey({ mcp_servers: [] }));
    const { notices: notificationStream, agreed: isAcknowledged } = await subscribe(
      await createKey({ mcp_servers: ['new'] }),
    );
    expect([isAcknowledged, unauthorized.agreed]).toEqual([true, false]);
    await expect
      .poll(() => (upstreams.new.notify.resourceUpdated(uri), parseEvents(notificationStream.text).at(-1)))
      .toMatchObject({ method: 'notifications/resources/updated', params: { uri } });
    expect(unauthorized.notices.text).not.toContain('updated');
  });

  test("a deleted key's streams close, and its running call stops", async () => {
    const revokedKey = await createKey();
    const notificationStream = await listen(revokedKey);
    const _meta = protocolVersion === MODERN ? { 'io.modelcontextprotocol/logLevel': 'info' } : undefined;
    const call = await stream(
      revokedKey,
      createRpcRequest(protocolVersion, 'tools/call', { name: 'new-wait', arguments: { tag: protocolVersion }, _meta }),
    );
    await gateway.post('/key/delete', { keys: [revokedKey] });
    await expect
      .poll(() => [notificationStream.ended, call.ended, waits[protocolVersion].cancelled])
      .toEqual([true, true, true]);
    expect(parseEvents(call.text).at(-1)).toMatchObject({ id: 1, error: { code: -32603 } });
    expect(call.text).not.toContain('released');
  });
});

describe('limits', () => {
  test('an idle call switches to a stream with keep-alive comments', async () => {
    const call = await stream(
      key,
      createRpcRequest(MODERN, 'tools/call', { name: 'new-wait', arguments: { tag: 'silent' } }),
    );
    await expect.poll(() => call.text).toContain(': keepalive');
    waits.silent.release();
    await expect.poll(() => call.ended).toBe(true);
    expect(parseEvents(call.text).map(({ result }) => getResultText(result))).toEqual(['released silent']);
  });

  test('an input request that times out ends its call', async () => {
    const mcp = await connect('1.x', `${gateway.url}/mcp`, key, { answer: () => new Promise(() => {}) });
    expect(getResultText(await mcp.call('new-confirm'))).toContain('toolgate.mcp.question_timeout');
  });

  test('streams_per_key limits the open streams of a key', async () => {
    const limitedKey = await createKey();
    const headers = { ...(await initialize(limitedKey)), accept: 'text/event-stream' };
    for (let count = 0; count < STREAMS_PER_KEY; count++) await stream(limitedKey, { headers });
    const rejected = await gateway.gateways.at(-1)!.get('/mcp', { key: limitedKey, headers });
    expect([rejected.status, rejected.body.detail]).toEqual([429, expect.stringContaining('streams_per_key')]);
  });
});

test('a gateway that stops ends its notification streams, and its sessions outlive it', async () => {
  const sessionKey = await createKey();
  const session = await initialize(sessionKey);
  const notificationStream = await stream(sessionKey, { headers: session });
  await gateway.restart(gateway.listMembers('gateway').slice(-1));
  expect(notificationStream).toMatchObject({ ended: true, broken: false });
  expect((await stream(sessionKey, { headers: session })).ended).toBe(false);
});
