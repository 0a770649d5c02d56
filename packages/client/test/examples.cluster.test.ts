import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ToolOperations } from '@toolgate/contracts/catalog';
import { CallOperations } from '@toolgate/contracts/executor';
import { KeyOperations } from '@toolgate/contracts/keys';
import { MATH_TOOLS, NatsServer, ROOT, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { NatsClient } from '../src/nats-client.ts';

// The shipped config, with its example team user uncommented.
const config = readFileSync(join(ROOT, 'infra/nats/nats.conf'), 'utf8').replaceAll(/^( *)# ([{} ].*)$/gm, '$1$2');
const nats = await new NatsServer(config, { NATS_PASSWORD: 'services', NATS_PASSWORD_BILLING: 'billing' }).start();
await nats.stop();
const upstreams = await startUpstreams({ math: MATH_TOOLS, other: MATH_TOOLS });
const gateway = await startToolgate({
  nats,
  env: { NATS_URL: nats.url.replace('//', '//toolgate:services@') },
  config: { mcp_servers: upstreams.config },
});
const key = await gateway.createKey({ mcp_servers: ['math'] });
afterAll(async () => {
  await gateway.stop();
  await upstreams.close();
});

test.each([
  ['bus-client.ts', process.execPath],
  ['bus_client.py', process.env.TOOLGATE_TEST_PYTHON ?? 'python3'],
])('the example %s finds a tool and calls it', async (file, program) => {
  const env = { ...process.env, NATS_URL: nats.url, NATS_USER: 'billing', NATS_PASSWORD: 'billing', TOOLGATE_KEY: key };
  const { stdout } = await promisify(execFile)(program, [join(ROOT, 'examples', file)], { env });
  expect(stdout).toBe('math-add [{"type":"text","text":"7"}]\n');
});

test('each service authenticates and authorizes independently, and returns an error code', async () => {
  const connect = (asKey) => NatsClient.connect({ servers: nats.url, user: 'billing', pass: 'billing', key: asKey });
  const [team, unknownKeyClient] = [await connect(key), await connect('sk-unknown-key-0000')];
  await expect(team.request(CallOperations.call, { name: 'other-add' })).rejects.toMatchObject({
    code: 'server_denied',
  });
  await expect(team.request(ToolOperations.search, { query: 7 })).rejects.toMatchObject({ code: 'invalid_field' });
  for (const operation of [CallOperations.call, ToolOperations.search, KeyOperations.info]) {
    await expect(unknownKeyClient.request(operation, {})).rejects.toMatchObject({ code: 'unknown_key' });
  }
  await Promise.all([team.close(), unknownKeyClient.close()]);
});
