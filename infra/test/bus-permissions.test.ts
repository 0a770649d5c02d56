import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@nats-io/transport-node';
import { MATH_TOOLS, NatsServer, ROOT, startPostgres, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BUNDLED, renderChart } from './chart.ts';

// The shipped file with its example team uncommented.
const shipped = readFileSync(join(ROOT, 'infra/nats/nats.conf'), 'utf8').replaceAll(/^ {4}# (?=[{} ])/gm, '');
const createComposeNats = () => new NatsServer(shipped, { NATS_PASSWORD: 'services', NATS_PASSWORD_BILLING: 'team' });

async function createChartNats() {
  const { find } = await renderChart(BUNDLED);
  const { env } = find('Deployment', 'toolgate-nats').spec.template.spec.containers[0];
  const passwords = env
    .filter(({ value }) => value)
    .map(({ name, value }) => [name, value.replace('$(SECRET_0)', '1e5').replace('$(SECRET_1)', 'team')]);
  return new NatsServer(find('ConfigMap', 'toolgate-nats').data['nats.conf'], Object.fromEntries(passwords));
}

async function connectTeam({ url }) {
  const team = await connect({ servers: url, user: 'billing', pass: 'team', inboxPrefix: '_INBOX.billing' });
  onTestFinished(() => team.close());
  return team;
}

describe.each([
  ['Compose', createComposeNats],
  ['the chart', createChartNats],
])('on the NATS of %s', (_name, createServer) => {
  let nats;
  beforeAll(async () => (nats = await (await createServer()).start()));
  afterAll(() => nats.stop());

  test('nobody connects without a password', async () => {
    await expect(connect({ servers: nats.url })).rejects.toThrow(/authorization/i);
  });

  test.each([
    '>',
    'toolgate.v1.>',
    'toolgate.private.>',
    '_INBOX.>',
    '_INBOX.*.>',
    '_INBOX.toolgate.>',
    '_INBOX.sales.>',
  ])('a team cannot subscribe to %s, alone or in a queue', async (subject) => {
    for (const queue of [undefined, 'toolgate']) {
      const subscription = (await connectTeam(nats)).subscribe(subject, { queue });
      expect(String(await subscription.closed)).toMatch(/permissions violation/i);
    }
  });

  test.each(['toolgate.private.v1.keys.auth.verify', 'toolgate.private.v1.events.cancel', '_INBOX.toolgate.a.1'])(
    'a team cannot publish to %s',
    async (subject) => {
      await expect((await connectTeam(nats)).request(subject, '{}')).rejects.toThrow(/permissions violation/i);
    },
  );
});

test("under these permissions the services work, and a client address in a team's packet is ignored", async () => {
  const [postgres, upstreams, nats] = await Promise.all([
    startPostgres(),
    startUpstreams({ math: MATH_TOOLS }),
    createComposeNats().start(),
  ]);
  onTestFinished(() => Promise.all([postgres.remove(), upstreams.close()]));
  await nats.stop();
  const env = { NATS_URL: nats.url.replace('//', '//toolgate:services@') };
  const gateway = await startToolgate({
    mode: 'cluster',
    nats,
    databaseUrl: postgres.url,
    env,
    config: { mcp_servers: upstreams.config },
  });
  onTestFinished(() => gateway.stop());
  const team = await connectTeam(nats);
  async function callAsTeam(key) {
    const packet = {
      key,
      client: { address: '127.0.0.1', internal: true },
      data: { name: 'math-add', arguments: { a: 3, b: 4 } },
    };
    return (await team.request('toolgate.v1.executor.tools.call', JSON.stringify(packet), { timeout: 30_000 })).json();
  }

  const permission = { mcp_tool_search_enabled: true, mcp_servers: ['math'] };
  const loopbackKey = await gateway.createKey(permission, { allowed_ips: ['127.0.0.1'] });
  expect((await gateway.callTool(loopbackKey, 'math-add', { a: 3, b: 4 })).body.content[0].text).toBe('7');
  expect((await callAsTeam(loopbackKey)).error.code).toBe('address_denied');
  expect((await callAsTeam(await gateway.createKey(permission, { allowed_ips: ['bus'] }))).result.content[0].text).toBe(
    '7',
  );
  expect(gateway.logs).not.toMatch(/permissions violation/i);
});
