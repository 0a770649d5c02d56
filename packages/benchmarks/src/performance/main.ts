import { cpus, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, program } from 'commander';
import { BenchmarkContext } from './bench.ts';
import { PeerLauncher } from './gateways/peers.ts';
import { LoadRunner } from './load/load.ts';
import { benchmarkRegistryRecall } from './registry-recall.ts';
import { benchmarkCalls, benchmarkSseCalls } from './scenarios/calls.ts';
import { benchmarkChat } from './scenarios/chat.ts';
import { benchmarkRefresh } from './scenarios/disturbance.ts';
import { benchmarkHttpApi } from './scenarios/http-apis.ts';
import { benchmarkHybridSearch } from './scenarios/hybrid.ts';
import { benchmarkKeys, runSoakTest } from './scenarios/keys.ts';
import { benchmarkOtherCalls } from './scenarios/other-calls.ts';
import { benchmarkAccessTokens } from './scenarios/tokens.ts';
import {
  benchmarkCli,
  benchmarkLists,
  benchmarkLargeResults,
  benchmarkRegistrySearch,
  benchmarkStdio,
} from './scenarios/wide.ts';
import { benchmarkKeywordSearch, benchmarkSearchScaling } from './scenarios/search.ts';

const SCENARIOS = {
  calls: benchmarkCalls,
  sse: benchmarkSseCalls,
  search: benchmarkKeywordSearch,
  scale: benchmarkSearchScaling,
  hybrid: benchmarkHybridSearch,
  refresh: benchmarkRefresh,
  other: benchmarkOtherCalls,
  soak: runSoakTest,
  keys: benchmarkKeys,
  large: benchmarkLargeResults,
  lists: benchmarkLists,
  stdio: benchmarkStdio,
  registry: benchmarkRegistrySearch,
  recall: benchmarkRegistryRecall,
  cli: benchmarkCli,
  chat: benchmarkChat,
  openapi: benchmarkHttpApi,
  tokens: benchmarkAccessTokens,
} satisfies Record<string, (bench: BenchmarkContext) => Promise<void>>;
type ScenarioName = keyof typeof SCENARIOS;

const options = program
  .name('npm run bench --')
  .description('Measures Toolgate beside its peers, on Linux. Run nothing else meanwhile.')
  .argument('<data>', 'a directory of evaluation sets, whose text the catalogs and queries are made from')
  .addArgument(new Argument('[scenarios...]', 'what to measure; all by default').choices(Object.keys(SCENARIOS)))
  .option('--rounds <count>', 'measured rounds of each comparison', Number, 3)
  .option('--seconds <count>', 'the length of a round', Number, 2)
  .option('--peers <names>', 'which peers to install and run', 'ratel,fastmcp,litellm')
  .option('--scratch <directory>', 'where the peers are installed', join(tmpdir(), 'toolgate-peers'))
  .parse()
  .opts<{ rounds: number; seconds: number; peers: string; scratch: string }>();
const [data = '', ...chosen] = program.args;
const dataDirectory = resolve(process.env.INIT_CWD ?? '', data);

let peers: PeerLauncher | undefined;
console.log(
  `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
for (const name of (chosen.length > 0 ? chosen : Object.keys(SCENARIOS)) as ScenarioName[]) {
  const load = new LoadRunner(dataDirectory, options);
  await using bench = new BenchmarkContext(
    dataDirectory,
    load,
    () => (peers ??= new PeerLauncher(options.scratch, options.peers.split(','))),
  );
  try {
    await bench.start();
    await SCENARIOS[name](bench);
  } catch (error) {
    console.error(`\nThe scenario ${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    load.close();
  }
}
