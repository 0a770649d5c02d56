import { connect } from '@nats-io/transport-node';
import { defineOperation } from '@toolgate/contracts';
import { createLogger } from '@toolgate/telemetry';
import { NatsServer } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { Bus, NatsTransport, Responder } from '../src/index.ts';

const nats = await new NatsServer('max_payload: 4096').start();
const limits = () => ({ request_bytes: 1_000, json_depth: 8, json_values: 100 });
const transport = await NatsTransport.connect({ url: nats.url, limits, logger: createLogger('silent') });
const bus = new Bus(transport);
const team = await connect({ servers: nats.url });
afterAll(async () => {
  await team.close();
  await bus.close();
  await nats.stop();
});

const op = defineOperation({
  service: 'keys',
  name: 'echo',
  summary: '',
  access: 'key',
  request: z.any(),
  response: z.any(),
});
const handled = [];
new Responder(transport, bus, () => 10).serve(op, async ({ client }, data) => {
  handled.push(data);
  return { client, text: 'x'.repeat(data.size ?? 0) };
});
await bus.request(op, {});
const sendRequest = async (text) => (await team.request('toolgate.v1.keys.echo', text, { timeout: 20_000 })).json();

test('a client address sent on a public subject is ignored', async () => {
  const { result } = await sendRequest(JSON.stringify({ data: {}, client: { address: '10.0.0.1', internal: true } }));
  expect(result.client.address).toBe('bus');
});

test('a request whose reply subject is no inbox is dropped', async () => {
  team.publish('toolgate.v1.keys.echo', '{"data":"misdirected"}', { reply: 'toolgate.private.v1.keys.echo' });
  await sendRequest('{"data":"after"}');
  expect(handled).toContain('after');
  expect(handled).not.toContain('misdirected');
});

test.each([
  ['{"data":', 'malformed_json'],
  ['[]', 'invalid_request'],
  [`{"data":${'['.repeat(9)}${']'.repeat(9)}}`, 'invalid_request'],
  [`{"data":"${'x'.repeat(1_000)}"}`, 'too_large'],
])('bad packet %# gets an error response', async (text, code) => {
  expect((await sendRequest(text)).error.code).toBe(code);
});

test('a request or reply over max_payload names that setting', async () => {
  await expect(bus.request(op, { text: 'x'.repeat(5_000) })).rejects.toThrow('max_payload is 4096');
  await expect(bus.request(op, { size: 5_000 })).rejects.toThrow('max_payload is 4096');
});
