import type { BenchmarkContext } from '../bench.ts';
import { storeKeys } from '../gateways/stored-keys.ts';
import {
  createContender,
  createEchoCall,
  listPids,
  createRouteContender,
  waitForEmbeddings,
} from '../gateways/toolgate.ts';
import type { Measurement } from '../load/load.ts';
import { readResourceUsage } from '../load/usage.ts';
import { formatNumber, printMeasurements, printTable, printTarget } from '../report.ts';
import { KEYWORDS_ONLY } from './search.ts';

export async function benchmarkKeys(bench: BenchmarkContext): Promise<void> {
  const results: Measurement[] = [];
  for (const count of [1_000, 100_000]) {
    const gateway = await bench.startGateway({
      config: { mcp_servers: bench.getEchoServer(), toolgate: KEYWORDS_ONLY },
    });
    const keys = await storeKeys(gateway, count, ['bench']);
    const firstUses = (offset: number): string[] => keys.filter((_key, index) => index % (count / 500) === offset);
    const stored = `${formatNumber(count)} keys`;
    // A key is verified against the database only on its first use, so each is used once, after a warm-up with others.
    await bench.load.run(await createContender('', gateway, firstUses(0), createEchoCall(), 'REST'), {
      requests: 500,
      seconds: 60,
    });
    const first = await createContender(
      `${stored}: a key's first call`,
      gateway,
      firstUses(1),
      createEchoCall(),
      'REST',
    );
    results.push(await bench.load.run(first, { requests: 500, seconds: 60 }));
    const routes = [
      createRouteContender(`${stored}: list a page`, gateway, '/key/list?return_full_object=true', 'key_alias'),
      createRouteContender(
        `${stored}: find by alias`,
        gateway,
        '/key/list?key_alias=bench-000000000500',
        '"total_count":1',
      ),
      createRouteContender(`${stored}: search aliases`, gateway, '/key/list?search=000000000500', '"total_count":1'),
      createRouteContender(`${stored}: create`, gateway, '/key/generate', '"key":"sk-', {
        object_permission: { mcp_servers: ['bench'] },
      }),
    ];
    for (const entry of routes) results.push(...(await bench.load.compare([entry], { seconds: 0.5 })));
    await gateway.stop();
  }
  printMeasurements('Keys, embedded, one connection', results);
}

export async function runSoakTest(bench: BenchmarkContext): Promise<void> {
  const gateway = await bench.startGateway({ config: { mcp_servers: bench.getEchoServer() } });
  await waitForEmbeddings(gateway);
  const calls = await createContender('calls', gateway, await storeKeys(gateway, 10_000, ['bench']), createEchoCall());
  const tenths: { perSecond: number; residentMiB: number }[] = [];
  for (let tenth = 0; tenth < 10; tenth++) {
    const { perSecond } = await bench.load.run(calls, { connections: 32, requests: 100_000, seconds: 600 });
    tenths.push({ perSecond, residentMiB: readResourceUsage(listPids(gateway)).residentMiB });
  }
  printTable(
    '1,000,000 calls from 10,000 keys, by tenths',
    ['', ...tenths.map((_tenth, index) => String(index + 1))],
    [
      ['Calls a second', ...tenths.map(({ perSecond }) => formatNumber(perSecond))],
      ['Resident MiB', ...tenths.map(({ residentMiB }) => formatNumber(residentMiB))],
    ],
  );
  printTarget(
    'memory at the end over memory after the first tenth',
    (tenths[9]?.residentMiB ?? 0) / (tenths[0]?.residentMiB ?? 0),
    { atMost: 1.1 },
  );
  if (/were dropped|Could not store/.test(gateway.logs)) throw new Error(`Call records were lost:\n${gateway.logs}`);

  const queries = [
    createRouteContender('The latest calls', gateway, '/audit/calls', 'bench-echo'),
    createRouteContender('The denied calls, of which there are none', gateway, '/audit/calls?outcome=denied', '[]'),
    createRouteContender('Statistics', gateway, '/audit/statistics', 'bench-echo'),
    createRouteContender('The audit log', gateway, '/audit', 'action'),
  ];
  printMeasurements('Log queries after those calls', await bench.load.compare(queries, { seconds: 0.5 }));
}
