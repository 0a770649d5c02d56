import { once } from 'node:events';
import { defineOperation, ToolgateError, defineTopic } from '@toolgate/contracts';
import { parseJson } from '@toolgate/json';
import { createLogger } from '@toolgate/telemetry';
import { NatsServer } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { Bus, InProcessTransport, NatsTransport, NoRespondersError, Responder } from '../src/index.ts';

const nats = process.env.TOOLGATE_TEST_MODE === 'cluster' ? await new NatsServer().start() : undefined;
const limits = () => ({ request_bytes: 1_000, json_depth: 8, json_values: 100 });
const transport = nats
  ? await NatsTransport.connect({ url: nats.url, limits, logger: createLogger('silent') })
  : new InProcessTransport();
const bus = new Bus(transport);
afterAll(async () => {
  await bus.close();
  await nats?.stop();
});

let count = 0;
function serve(handler, maxInFlight = 10) {
  const op = defineOperation({
    service: 'keys',
    name: `test${count++}`,
    summary: '',
    access: 'key',
    request: z.any(),
    response: z.any(),
  });
  const responder = new Responder(transport, bus, () => maxInFlight);
  responder.serve(op, handler);
  return { op, responder };
}

test('events come in order before the result, and long numbers keep their digits', async () => {
  const { op } = serve(async (request, data) => {
    request.emit(1);
    request.emit(2);
    return data;
  });
  const events = [];
  const result = await bus.request(op, parseJson('{"id":9007199254740993}'), {
    onEvent: (event) => events.push(event),
  });
  expect([events, JSON.stringify(result)]).toEqual([[1, 2], '{"id":9007199254740993}']);
});

test('the message of an unexpected error does not cross the bus', async () => {
  const { op } = serve(() => Promise.reject(new Error('password hunter2')));
  const error = await bus.request(op, {}).catch((thrown) => thrown);
  expect([error.code, error.cause]).toEqual(['internal', undefined]);
  expect(error.message).not.toContain('hunter2');
});

test.each([
  ['cancelled', () => ({ signal: AbortSignal.timeout(50) })],
  ['timeout', () => ({ timeoutMs: 50 })],
])('a request that ends as %s is stopped in its handler', async (code, options) => {
  const stopped = Promise.withResolvers();
  const { op } = serve(async ({ signal }) => stopped.resolve(await once(signal, 'abort')));
  await expect(bus.request(op, {}, options())).rejects.toMatchObject({ code });
  await stopped.promise;
});

test('overload is rejected, and closing waits for what is in flight', async () => {
  const release = Promise.withResolvers();
  const { op, responder } = serve(() => release.promise, 1);
  const first = bus.request(op, {});
  await expect(bus.request(op, {})).rejects.toThrow('overloaded');
  const closed = responder.close();
  await expect(bus.request(op, {})).rejects.toThrow('not reachable');
  release.resolve('done');
  await closed;
  expect(await first).toBe('done');
});

test('long-lived requests have a separate limit, and closing ends them', async () => {
  const isLongLived = Promise.withResolvers();
  const { op, responder } = serve(async (request, { holds }) => {
    if (!holds) return 'answered';
    request.markLongLived();
    isLongLived.resolve(true);
    await once(request.signal, 'abort');
    return 'ended';
  }, 1);
  const longLivedRequest = bus.request(op, { holds: true });
  await isLongLived.promise;
  expect(await bus.request(op, {})).toBe('answered');
  await expect(bus.request(op, { holds: true })).rejects.toThrow('subscriptions are open');
  await responder.close();
  expect(await longLivedRequest).toBe('ended');
});

test('a request for one replica reaches no other', async () => {
  const { op } = serve(async () => 'here');
  expect(await bus.request(op, {}, { replica: bus.replicaId })).toBe('here');
  await expect(bus.request(op, {}, { replica: 'gone' })).rejects.toMatchObject({ code: 'unavailable' });
});

test('only an undelivered request fails with NoRespondersError, even when a handler passes one on', async () => {
  const { op } = serve(() => bus.request(op, {}, { replica: 'gone' }));
  await expect(bus.request(op, {}, { replica: 'gone' })).rejects.toBeInstanceOf(NoRespondersError);
  const error = await bus.request(op, {}).catch((thrown) => thrown);
  expect([error.code, error.constructor]).toEqual(['unavailable', ToolgateError]);
});

test('a subscriber that throws affects neither the publisher nor later subscribers', async () => {
  const events = defineTopic('isolation', z.number());
  const received = Promise.withResolvers();
  bus.subscribe(events, () => {
    throw new Error('subscriber failure');
  });
  bus.subscribe(events, received.resolve);
  bus.publish(events, 7);
  expect(await received.promise).toBe(7);
});

test('one root key gets half of the requests in flight, and another is still served', async () => {
  const release = Promise.withResolvers();
  const { op } = serve(async (request, { rootId }) => {
    request.assignOwner(rootId);
    return rootId === 'a' ? release.promise : 'served';
  }, 4);
  const running = [1, 2].map(() => bus.request(op, { rootId: 'a' }));
  await expect(bus.request(op, { rootId: 'a' })).rejects.toMatchObject({ code: 'rate_limited' });
  expect(await bus.request(op, { rootId: 'b' })).toBe('served');
  release.resolve('done');
  await Promise.all(running);
  expect(await bus.request(op, { rootId: 'a' })).toBe('done');
});
