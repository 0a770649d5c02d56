import type { Toolgate } from '@toolgate/testkit';
import { waitUntil } from '../../shared/polling.ts';
import type { BenchmarkContext } from '../bench.ts';
import {
  createContender,
  createEchoCall,
  createSearchKey,
  waitForEmbeddings,
  waitForTools,
} from '../gateways/toolgate.ts';
import { computeMedian } from '../load/load.ts';
import { formatNumber, printTable, printTarget } from '../report.ts';
import { compareSearches } from './model-comparison.ts';
import { printDisturbance, runSteadyRounds } from './disturbance.ts';

const TOOLS = 10_000;

interface Restart {
  firstSearch: number;
  everyVector: number;
}

/** Seconds from starting the process until `isServing`, and until ranking is wholly hybrid. Medians of three. */
async function timeRestart(gateway: Toolgate, isServing: () => Promise<boolean>): Promise<Restart> {
  const [firstSearch, everyVector]: [number[], number[]] = [[], []];
  for (let round = 0; round < 3; round++) {
    await gateway.members[0]?.process.stop();
    const started = performance.now();
    const restarted = gateway.restart();
    await waitUntil(() => isServing().catch(() => false), 'the restart');
    firstSearch.push((performance.now() - started) / 1_000);
    await waitForEmbeddings(gateway);
    everyVector.push((performance.now() - started) / 1_000);
    await restarted;
  }
  return { firstSearch: computeMedian(firstSearch), everyVector: computeMedian(everyVector) };
}

/** One install serves three measurements, since embedding its tools takes minutes. */
export async function benchmarkHybridSearch(bench: BenchmarkContext): Promise<void> {
  const servers = bench.getCatalogServers(TOOLS);
  const gateway = await bench.startGateway({ config: { mcp_servers: bench.getEchoServer() } });
  await waitForEmbeddings(gateway);
  const key = await createSearchKey(gateway, [...Object.keys(servers), 'bench']);
  const findsEcho = async (): Promise<boolean> => (await gateway.search(key, 'bench-echo'))[0]?.name === 'bench-echo';
  const emptyRestart = await timeRestart(gateway, findsEcho);

  const calls = await createContender('calls', gateway, key, createEchoCall());
  await bench.load.run(calls, { connections: 32 });
  const quiet = await runSteadyRounds(bench, calls);
  gateway.writeConfig({ mcp_servers: { ...bench.getEchoServer(), ...servers }, toolgate: { embeddings: {} } });
  await waitForTools(gateway, TOOLS);
  const busy = await runSteadyRounds(bench, calls);
  if ((await gateway.get('/health/search')).body.indexing === 0)
    throw new Error('Embedding ended before the calls did');
  printDisturbance('10,000 tools are being embedded', quiet, busy);
  await waitForEmbeddings(gateway);

  const [{ name: last }] = await gateway.search(
    await createSearchKey(gateway, Object.keys(servers).slice(-1)),
    'get the details',
  );
  const fullRestart = await timeRestart(gateway, async () => (await gateway.search(key, last))[0]?.name === last);
  printTable(
    'Seconds from a restart',
    ['Stored tools', 'To the first right search, by name', 'To hybrid ranking with every vector'],
    [
      ['2', formatNumber(emptyRestart.firstSearch), formatNumber(emptyRestart.everyVector)],
      ['10,000', formatNumber(fullRestart.firstSearch), formatNumber(fullRestart.everyVector)],
    ],
  );
  printTarget('seconds added to the first right search', fullRestart.firstSearch - emptyRestart.firstSearch, {
    atMost: 2,
  });

  await compareSearches(bench, gateway, key, servers);
}
