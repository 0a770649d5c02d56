import type { BenchmarkContext } from '../bench.ts';
import { createContender, createEchoCall, createSearchKey, waitForTools } from '../gateways/toolgate.ts';
import { computeMedianMeasurement, type Contender, type Measurement } from '../load/load.ts';
import { printMeasurements, printTarget } from '../report.ts';
import { KEYWORDS_ONLY } from './search.ts';

const STEADY = { connections: 32, perSecond: 500, seconds: 4 };
/** One full garbage collection or pause of the host decides a round's p99, so this takes more rounds than a rate. */
const P99_ROUNDS = 7;

export function printDisturbance(what: string, quiet: Measurement[], busy: Measurement[]): void {
  const worst = (runs: Measurement[]): Measurement =>
    runs.reduce((run, other) => (other.p99Ms > run.p99Ms ? other : run));
  printMeasurements(`500 calls a second while ${what}`, [
    { ...computeMedianMeasurement(quiet), name: 'Quiet' },
    { ...computeMedianMeasurement(busy), name: 'Meanwhile' },
    { ...worst(quiet), name: 'Quiet, the worst round' },
    { ...worst(busy), name: 'Meanwhile, the worst round' },
  ]);
  printTarget(
    'milliseconds added to the p99',
    computeMedianMeasurement(busy).p99Ms - computeMedianMeasurement(quiet).p99Ms,
    { atMost: 10 },
  );
}

export async function runSteadyRounds(bench: BenchmarkContext, calls: Contender): Promise<Measurement[]> {
  const runs: Measurement[] = [];
  while (runs.length < P99_ROUNDS) runs.push(await bench.load.run(calls, STEADY));
  return runs;
}

export async function benchmarkRefresh(bench: BenchmarkContext): Promise<void> {
  const gateway = await bench.startGateway({
    config: {
      mcp_servers: { ...bench.getEchoServer(), ...bench.getCatalogServers(5_000, 5_000) },
      toolgate: KEYWORDS_ONLY,
    },
  });
  await waitForTools(gateway, 5_000);
  const calls = await createContender('calls', gateway, await createSearchKey(gateway, ['bench']), createEchoCall());
  await bench.load.run(calls, { connections: 32 });

  const replaceTools = async (): Promise<void> => {
    const changes = async (): Promise<number> => (await gateway.get('/v1/tools/changes?size=1')).body.total_count;
    const before = await changes();
    await fetch(`${bench.catalogs}/shift`, { method: 'POST' });
    const { status, text } = await gateway.post('/v1/mcp/server/s0/refresh', {});
    if (status !== 200) throw new Error(`The refresh failed: ${text}`);
    if ((await changes()) - before !== 10_000) throw new Error('The refresh returned before the new tools were stored');
  };
  const [quiet, busy]: [Measurement[], Measurement[]] = [[], []];
  for (let round = 0; round < P99_ROUNDS; round++) {
    quiet.push(await bench.load.run(calls, STEADY));
    busy.push(await bench.load.runDuring(calls, STEADY, replaceTools));
  }
  printDisturbance('a server replaces all of its 5,000 tools', quiet, busy);
}
