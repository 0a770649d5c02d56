import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { NatsServer, startToolgate, startUpstreams, createTextResult } from '@toolgate/testkit';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';

const EVENT = 'PUB toolgate.private.v1.events.changes.keys';

let gateway, upstreams, database;
const nats = new NatsServer();
const slowCallRelease = Promise.withResolvers<void>();
const events = { lose: false, lost: 0 };

/** A TCP proxy in front of NATS that can redirect key change events to a subject with no subscriber. */
const lossyProxy = createServer((service) => {
  const server = connect(Number(new URL(nats.url).port), '127.0.0.1');
  service.on('data', (chunk: Buffer) => {
    const at = events.lose ? chunk.indexOf(EVENT) : -1;
    if (at >= 0) {
      chunk.write('lost', at + EVENT.length - 'keys'.length);
      events.lost++;
    }
    server.write(chunk);
  });
  server.setNoDelay().pipe(service.setNoDelay());
  for (const [one, other] of [
    [service, server],
    [server, service],
  ] as const)
    one.on('error', () => other.destroy()).on('close', () => other.destroy());
});

beforeAll(async () => {
  await once(lossyProxy.listen(0, '127.0.0.1'), 'listening');
  upstreams = await startUpstreams({
    a: [{ name: 'read' }, { name: 'wait', run: () => slowCallRelease.promise.then(() => createTextResult('done')) }],
  });
  gateway = await startToolgate({
    nats,
    env: { NATS_URL: `nats://127.0.0.1:${(lossyProxy.address() as AddressInfo).port}` },
    replicas: { gateway: 2, 'key-service': 2, 'executor-service': 2 },
    config: { mcp_servers: upstreams.config },
  });
  database = new Client(gateway.env.DATABASE_URL);
  await database.connect();
});
afterAll(async () => {
  slowCallRelease.resolve();
  await database?.end();
  await gateway?.stop();
  await upstreams?.close();
  lossyProxy.close();
});

const createKey = (fields = {}) => gateway.createKey({ mcp_servers: ['a'], mcp_tool_search_enabled: true }, fields);

/** Several calls through each gateway, so that both executors receive one. */
async function getStatuses(key, each = 4) {
  const calls = gateway.gateways.flatMap((replica) =>
    Array.from({ length: each }, () => replica.callTool(key, 'a-read')),
  );
  return (await Promise.all(calls)).map(({ status }) => status);
}
const getDistinctStatuses = async (key) => [...new Set(await getStatuses(key))];

test('a revocation applies to the next call on every replica', async () => {
  const key = await createKey();
  await expect.poll(() => getDistinctStatuses(key)).toEqual([200]);
  await gateway.post('/key/update', { key, object_permission: { mcp_servers: [] } });
  expect(await getDistinctStatuses(key)).toEqual([403]);
  await gateway.post('/key/delete', { keys: [key] });
  expect(await getDistinctStatuses(key)).toEqual([401]);
});

test('a server and a key added through one gateway work through the other, in a session that the first began', async () => {
  const [first, second] = gateway.gateways;
  await first.post('/v1/mcp/server', { server_name: 'added', transport: 'http', url: upstreams.url('a') });
  const key = await first.createKey({ mcp_servers: ['added'] });
  const send = (replica, method, params, headers = {}) =>
    replica.post('/mcp', { jsonrpc: '2.0', id: 1, method, params }, { key, headers });
  const clientInfo = { name: 'test', version: '1' };
  const initialized = await send(first, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  const session = { 'mcp-session-id': initialized.headers.get('mcp-session-id') };
  const { body } = await send(second, 'tools/call', { name: 'added-read' }, session);
  expect([body.result.isError ?? false, upstreams.calls.at(-1).tool]).toEqual([false, 'read']);
});

test('a revocation whose event is lost still takes effect', async () => {
  const key = await createKey();
  expect(await getDistinctStatuses(key)).toEqual([200]);
  events.lose = true;
  await gateway.post('/key/delete', { keys: [key] });
  events.lose = false;
  expect(events.lost).toBe(1);
  await expect.poll(() => getDistinctStatuses(key)).toEqual([401]);
});

test('a lookup that read a key before its revocation is not cached', async () => {
  const key = await createKey({ user_id: 'racer' });
  // Verifying reads the key and then its user, so the lock blocks it between the two queries.
  await database.query('BEGIN; LOCK TABLE users');
  const concurrentRequest = gateway.gateways[1].get('/key/whoami', { key });
  const countWaitingQueries = async () =>
    (await database.query(`SELECT 1 FROM pg_locks WHERE relation = 'users'::regclass AND NOT granted`)).rowCount;
  await expect.poll(countWaitingQueries).toBe(1);
  expect((await gateway.post('/key/delete', { keys: [key] })).status).toBe(200);
  await database.query('COMMIT');
  await concurrentRequest;
  for (const replica of gateway.gateways) expect((await replica.get('/mcp-rest/tools/list', { key })).status).toBe(401);
  expect(await getDistinctStatuses(key)).toEqual([401]);
});

test('a rate limit is exact across replicas', async () => {
  const found = await getStatuses(await createKey({ rpm_limit: 10 }), 20);
  expect([200, 429].map((status) => found.filter((each) => each === status).length)).toEqual([10, 30]);
});

test('with key-service down nothing is allowed for long, and a slot held by a killed executor is released', async () => {
  const [key, limited] = [await createKey(), await createKey({ max_parallel_requests: 1 })];
  expect(await getDistinctStatuses(key)).toEqual([200]);
  const pendingCall = gateway.callTool(limited, 'a-wait');
  await expect.poll(() => upstreams.calls.at(-1).tool).toBe('wait');
  expect(await getDistinctStatuses(limited)).toEqual([429]);

  await gateway.restart(gateway.listMembers('executor-service'), 'SIGKILL');
  const keyServices = gateway.listMembers('key-service');
  await Promise.all(keyServices.map((member) => member.process.stop('SIGKILL')));
  await expect.poll(() => getDistinctStatuses(key)).toEqual([503]);
  await gateway.restart(keyServices);
  await expect.poll(() => getDistinctStatuses(key)).toEqual([200]);
  await expect.poll(async () => (await gateway.callTool(limited, 'a-read')).status, { interval: 500 }).toBe(200);
  expect((await pendingCall).status).toBe(502);
});
