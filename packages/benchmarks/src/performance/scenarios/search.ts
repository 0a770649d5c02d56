import type { Toolgate } from '@toolgate/testkit';
import type { BenchmarkContext } from '../bench.ts';
import { generateTools } from '../corpus/corpus.ts';
import type { Servers } from '../gateways/peers.ts';
import {
  createContender,
  createEchoCall,
  createSearchCall,
  createSearchKey,
  waitForTools,
} from '../gateways/toolgate.ts';
import type { Contender } from '../load/load.ts';
import { getBestResult, findMeasurement, printMeasurements, printTarget } from '../report.ts';

export const KEYWORDS_ONLY = { search: { ranker: 'keyword' }, embeddings: { model: 'none' } };

export async function startPeerSearches(bench: BenchmarkContext, servers: Servers): Promise<Contender[]> {
  return (await bench.startPeers(servers, { searching: true })).flatMap(({ search }) => search ?? []);
}

async function startKeywordGateway(bench: BenchmarkContext, tools: number, mode?: Toolgate['mode']): Promise<Toolgate> {
  const gateway = await bench.startGateway({
    mode,
    config: { mcp_servers: { ...bench.getCatalogServers(tools), ...bench.getEchoServer() }, toolgate: KEYWORDS_ONLY },
  });
  await waitForTools(gateway, tools);
  return gateway;
}

export async function benchmarkKeywordSearch(bench: BenchmarkContext): Promise<void> {
  const servers = bench.getCatalogServers(1_000);
  const peers = await startPeerSearches(bench, servers);
  const gateway = await startKeywordGateway(bench, 1_000);
  const key = await createSearchKey(gateway, [...Object.keys(servers), 'bench']);
  const cluster = await startKeywordGateway(bench, 1_000, 'cluster');
  const clusterKey = await createSearchKey(cluster, Object.keys(servers));
  const ours = [
    await createContender('Toolgate', gateway, key, createSearchCall()),
    await createContender('Toolgate, MCP 2026-07-28', gateway, key, createSearchCall(), '2026-07-28'),
    await createContender('Toolgate, REST', gateway, key, createSearchCall(), 'REST'),
    bench.withDatabase(await createContender('Toolgate cluster', cluster, clusterKey, createSearchCall())),
    bench.withDatabase(
      await createContender('Toolgate cluster, NATS', cluster, clusterKey, createSearchCall(), 'NATS'),
    ),
    await createContender("Toolgate's calls, for comparison", gateway, key, createEchoCall()),
  ];
  // Fewer connections for the peers, which would take long to empty a queue of 32 and gain nothing by it.
  const results = await bench.load.compare([...ours, ...peers.map((peer) => ({ ...peer, connections: 4 }))], {
    connections: 32,
  });
  printMeasurements('Keyword search, 1,000 tools', results);
  const rate = (name: string): number => findMeasurement(results, name).perSecond;
  printTarget(
    "searches a second over the fastest peer's",
    rate('Toolgate') / getBestResult(peers.map(({ name }) => findMeasurement(results, name))).perSecond,
    { atLeast: 10 },
  );
  printTarget('searches over calls a second', rate('Toolgate') / rate("Toolgate's calls, for comparison"), {
    atLeast: 0.6,
  });
}

/** Grants one tool per server, the worst case for 1% visibility: no server can be skipped or included whole. */
function createScatteredKey(bench: BenchmarkContext, gateway: Toolgate, tools: number): Promise<string> {
  const servers = Object.keys(bench.getCatalogServers(tools));
  const names = generateTools(bench.dataDirectory)
    .take(tools)
    .map(({ name }) => name)
    .toArray();
  const granted = servers.map((server, index) => [server, [names[(index * tools) / servers.length]]]);
  return gateway.createKey({ mcp_tool_search_enabled: true, mcp_tool_permissions: Object.fromEntries(granted) });
}

export async function benchmarkSearchScaling(bench: BenchmarkContext): Promise<void> {
  const contenders: Contender[] = [];
  const views = ['all', 'a hundredth of the servers, or one', 'one tool of each server'];
  for (const tools of [5_000, 50_000]) {
    const gateway = await startKeywordGateway(bench, tools);
    const servers = Object.keys(bench.getCatalogServers(tools));
    const keys = [
      await createSearchKey(gateway, servers),
      await createSearchKey(gateway, servers.slice(0, Math.ceil(servers.length / 100))),
      await createScatteredKey(bench, gateway, tools),
    ];
    for (const [index, key] of keys.entries()) {
      contenders.push(
        await createContender(`${tools} tools, a key that sees ${views[index]}`, gateway, key, createSearchCall()),
      );
    }
  }
  const results = await bench.load.compare(contenders, { connections: 1 });
  printMeasurements('Keyword search by catalog size, one connection', results);
  for (const view of views) {
    const p50 = (tools: number): number => findMeasurement(results, `${tools} tools, a key that sees ${view}`).p50Ms;
    printTarget(`p50 at 50,000 over 5,000 tools, for a key that sees ${view}`, p50(50_000) / p50(5_000), { atMost: 3 });
  }
}
