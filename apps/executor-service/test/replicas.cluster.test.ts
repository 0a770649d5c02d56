import { join } from 'node:path';
import { startToolgate } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { PROTOCOL_MODES, createRestCaller, getText, waitUntilListed } from './fixtures/callers.ts';
import { connectDirectly, collectOutcomes, connectThroughGateway, listToolNames } from './fixtures/compare.ts';
import { startSessionServer } from './fixtures/hosts.ts';

const command = process.env.TOOLGATE_TEST_PYTHON;
if (!command) throw new Error('Set TOOLGATE_TEST_PYTHON to a Python in which you have run `pip install mcp==2.4.1`.');
const python = { command, args: [join(import.meta.dirname, 'fixtures/python_server.py')] };

const stateful = await startSessionServer();
const gateway = await startToolgate({
  replicas: { 'executor-service': 2 },
  config: {
    mcp_servers: {
      stateful: { url: stateful.url },
      modern: { ...python, isolation: 'shared' },
      legacy: { ...python, isolation: 'shared', protocol: 'legacy' },
    },
  },
});
afterAll(async () => {
  await gateway.stop();
  stateful.close();
});
await waitUntilListed(gateway, ['stateful', ...PROTOCOL_MODES]);

test.each(PROTOCOL_MODES)(
  'a Python server in the %s era gives the same results directly and through the gateway',
  async (protocolMode) => {
    const calls = {
      divide: { a: 1, b: 0 },
      picture: {},
      place: { order: { lines: [{ sku: 'A-1', count: 2 }] } },
      successor: { number: 1 },
      words: { text: 'een 둘 三' },
    };
    const [plain, relayed] = await Promise.all([
      connectDirectly(python, protocolMode),
      connectThroughGateway(gateway, protocolMode, protocolMode),
    ]);
    const expected = await collectOutcomes(plain, '', calls);
    expect(await collectOutcomes(relayed, `${protocolMode}-`, calls)).toEqual(expected);
    expect(Object.keys(calls).filter((name) => expected[name].isError !== false)).toEqual(['divide']);
    expect(await listToolNames(plain)).toEqual(Object.keys(calls));
  },
);

test('a large number keeps its precision across the bus, replicas and stdio', async () => {
  const { key } = await createRestCaller(gateway, 'modern');
  const body = '{"name":"modern-successor","arguments":{"number":9007199254740994}}';
  for (let call = 0; call < 8; call++) {
    expect((await gateway.post('/mcp-rest/tools/call', body, { key })).text).toContain('{"result":9007199254740995}');
  }
});

test("a key's calls reach its session while that replica runs, and a new replica takes none over", async () => {
  const callers = await Promise.all(Array.from({ length: 24 }, () => createRestCaller(gateway, 'stateful')));
  const setAll = () => Promise.all(callers.map(({ callForText }, value) => callForText('stateful-set', { value })));
  const getAll = () => Promise.all(callers.map(({ callForText }) => callForText('stateful-get')));
  const values = await setAll();
  expect(values).toEqual(callers.map((_, value) => String(value)));
  for (let round = 0; round < 4; round++) expect(await getAll()).toEqual(values);

  const [lost] = gateway.listMembers('executor-service');
  await lost.process.stop('SIGKILL');
  const after = await Promise.all(callers.map(async ({ call }) => (await call('stateful-get')).body));
  const fates = after.map(
    (result, index) =>
      `${getText(result) === values[index] ? 'kept' : getText(result)}, ${result._meta ? 'told' : 'not told'}`,
  );
  expect(new Set(fates)).toEqual(new Set(['kept, not told', 'nothing, told']));

  await setAll();
  await gateway.restart([lost]);
  for (let round = 0; round < 4; round++) expect(await getAll()).toEqual(values);
});
