import { parseConfig, Settings } from '@toolgate/config';
import { openEmbedder, type Embedder } from '@toolgate/embeddings';
import { splitIntoChunks } from '@toolgate/service-runtime/event-loop';
import { createLogger } from '@toolgate/telemetry';
import type { Toolgate } from '@toolgate/testkit';
import type { BenchmarkContext } from '../bench.ts';
import { generateUniqueQueries, readQueries } from '../corpus/corpus.ts';
import type { Servers } from '../gateways/peers.ts';
import {
  createContender,
  createHybridSearchCall,
  createSearchCall,
  createSearchKey,
  waitForEmbeddings,
} from '../gateways/toolgate.ts';
import { computeMedian, type Contender } from '../load/load.ts';
import { getBestResult, formatNumber, printMeasurements, printTable, printTarget } from '../report.ts';
import { startPeerSearches } from './search.ts';

const WARM_UP_SEARCHES = 5_000;
const TIMED_SEARCHES = 3_000;
/** Search and model alternate in small batches, because inference time varies with the host's memory load. */
const QUERIES_PER_BATCH = 100;

interface ModelComparison {
  searchMs: number;
  modelMs: number;
}

async function timeModel(embedder: Embedder, queries: string[]): Promise<number> {
  const times: number[] = [];
  for (const query of queries) {
    const started = performance.now();
    if (!(await embedder.embedQueries([query]))) throw new Error('The model did not respond');
    times.push(performance.now() - started);
  }
  return computeMedian(times);
}

/**
 * Gives each query once to the search, and once to the default model with nothing around it but its worker thread.
 * `warmUp` is for both, and is not timed.
 */
async function compareWithModel(
  bench: BenchmarkContext,
  searches: Contender,
  queries: string[],
  warmUp: string[],
): Promise<ModelComparison> {
  const settings = new Settings('config.yaml', parseConfig('', 'config.yaml').config);
  const embedder = openEmbedder(settings, undefined, createLogger('silent'))!;
  const runBatch = async (turn: string[]): Promise<ModelComparison> => {
    const request = { ...searches.request, queries: turn };
    const { p50Ms } = await bench.load.run({ ...searches, request }, { requests: turn.length, seconds: 120 });
    return { searchMs: p50Ms, modelMs: await timeModel(embedder, turn) };
  };
  try {
    await embedder.waitUntilLoaded();
    await runBatch(warmUp);
    const turns: ModelComparison[] = [];
    for (const turn of splitIntoChunks(queries, QUERIES_PER_BATCH)) turns.push(await runBatch(turn));
    return {
      searchMs: computeMedian(turns.map(({ searchMs }) => searchMs)),
      modelMs: computeMedian(turns.map(({ modelMs }) => modelMs)),
    };
  } finally {
    await embedder.close();
  }
}

export async function compareSearches(
  bench: BenchmarkContext,
  gateway: Toolgate,
  key: string,
  servers: Servers,
): Promise<void> {
  const searches = await createContender('Toolgate', gateway, key, createHybridSearchCall());
  const small = await bench.startGateway({ config: { mcp_servers: bench.getCatalogServers(10, 10) } });
  await waitForEmbeddings(small);
  // With ten tools most queries have no hits, so hits are not required.
  const floor = await createContender('Toolgate', small, await createSearchKey(small, ['s0']), {
    ...createSearchCall(),
    count: undefined,
  });
  const stream = generateUniqueQueries(bench.dataDirectory, 3);
  const generateQueries = (count: number): string[] => Array.from({ length: count }, () => stream.next().value);
  const ours = await compareWithModel(
    bench,
    searches,
    generateQueries(TIMED_SEARCHES),
    generateQueries(WARM_UP_SEARCHES),
  );
  const real = await compareWithModel(
    bench,
    searches,
    readQueries(bench.dataDirectory),
    generateQueries(WARM_UP_SEARCHES),
  );
  const rows = {
    '10,000 tools, 6 to 10 words': ours,
    '10,000 tools, real queries': real,
    '10 tools, 6 to 10 words': await compareWithModel(
      bench,
      floor,
      generateQueries(TIMED_SEARCHES),
      generateQueries(WARM_UP_SEARCHES),
    ),
  };
  printTable(
    'Hybrid search beside the model alone, one connection',
    ['', 'Search, p50 ms', 'Model, p50 ms', 'Ratio'],
    Object.entries(rows).map(([name, { searchMs, modelMs }]) => [
      name,
      ...[searchMs, modelMs, searchMs / modelMs].map(formatNumber),
    ]),
  );
  printTarget("p50 over the model's own time", ours.searchMs / ours.modelMs, { atMost: 1.5 });
  printTarget('the same for real queries', real.searchMs / real.modelMs, { atMost: 1.5 });

  const theirs = await bench.load.compare(await startPeerSearches(bench, servers), { connections: 1 });
  printMeasurements("The peers' keyword search in 10,000 tools, one connection", theirs);
  printTarget("p50 over the fastest peer's", ours.searchMs / getBestResult(theirs).p50Ms, { atMost: 1 });
}
