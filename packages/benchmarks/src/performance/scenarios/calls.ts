import type { BenchmarkContext } from '../bench.ts';
import { createMcpRequest } from '../gateways/mcp-request.ts';
import {
  createContender,
  createEchoCall,
  createSearchKey,
  waitForEmbeddings,
  type Interface,
} from '../gateways/toolgate.ts';
import type { Contender, Measurement } from '../load/load.ts';
import { getBestResult, findMeasurement, printMeasurements, printTarget } from '../report.ts';

const DIRECT = 'The upstream, directly';
const EMBEDDED = 'Toolgate embedded, MCP 2025-11-25';
const CLUSTER = 'Toolgate cluster, MCP 2025-11-25';

async function startGatewayContenders(
  bench: BenchmarkContext,
  responseFormat: 'json' | 'events',
  mode: 'embedded' | 'cluster',
  interfaces: Interface[],
): Promise<Contender[]> {
  const gateway = await bench.startGateway({ mode, config: { mcp_servers: bench.getEchoServer(responseFormat) } });
  await waitForEmbeddings(gateway);
  const key = await createSearchKey(gateway, ['bench']);
  const contenders = await Promise.all(
    interfaces.map((protocol) =>
      createContender(
        `Toolgate ${mode}, ${protocol.startsWith('20') ? `MCP ${protocol}` : protocol}`,
        gateway,
        key,
        createEchoCall(),
        protocol,
      ),
    ),
  );
  return mode === 'cluster' ? contenders.map((entry) => bench.withDatabase(entry)) : contenders;
}

function createDirectContender(bench: BenchmarkContext, responseFormat: 'json' | 'events'): Contender {
  const request = createMcpRequest({ url: `${bench.upstream}/${responseFormat}` }, 'tools/call', {
    name: 'echo',
    arguments: { text: 'echo-{n}' },
  });
  return { name: DIRECT, pids: [], request: { ...request, expect: 'echo-{n}' } };
}

function getPeerMeasurements(measurements: Measurement[], peers: Contender[]): Measurement[] {
  return peers.map(({ name }) => findMeasurement(measurements, name));
}

function computeSpeedup(measurements: Measurement[], name: string, peers: Contender[]): number {
  return (
    findMeasurement(measurements, name).perSecond / getBestResult(getPeerMeasurements(measurements, peers)).perSecond
  );
}

export async function benchmarkCalls(bench: BenchmarkContext): Promise<void> {
  const peers = (await bench.startPeers(bench.getEchoServer())).map(({ echo }) => echo);
  const embedded = await startGatewayContenders(bench, 'json', 'embedded', ['2025-11-25', '2026-07-28', 'REST']);
  const cluster = await startGatewayContenders(bench, 'json', 'cluster', ['2025-11-25', 'NATS']);
  const contenders = [createDirectContender(bench, 'json'), ...embedded, ...cluster, ...peers];

  const busy = await bench.load.compare(contenders, { connections: 32 });
  printMeasurements('Calls, 32 connections', busy);
  printTarget("embedded calls a second over the fastest peer's", computeSpeedup(busy, EMBEDDED, peers), {
    atLeast: 4,
  });
  printTarget("cluster calls a second over the fastest peer's", computeSpeedup(busy, CLUSTER, peers), { atLeast: 2 });

  const single = await bench.load.compare(contenders, { connections: 1, seconds: 1 });
  printMeasurements('Calls, one connection', single);
  const added = ({ p50Ms }: { p50Ms: number }): number => p50Ms - findMeasurement(single, DIRECT).p50Ms;
  const bestPeer = added(getBestResult(getPeerMeasurements(single, peers)));
  printTarget("added latency over the best peer's", added(findMeasurement(single, EMBEDDED)) / bestPeer, {
    atMost: 0.5,
  });
}

export async function benchmarkSseCalls(bench: BenchmarkContext): Promise<void> {
  const peers = (await bench.startPeers(bench.getEchoServer('events'))).map(({ echo }) => echo);
  const embedded = await startGatewayContenders(bench, 'events', 'embedded', ['2025-11-25']);
  const busy = await bench.load.compare([createDirectContender(bench, 'events'), ...embedded, ...peers], {
    connections: 32,
  });
  printMeasurements('Calls to an upstream that responds in SSE, 32 connections', busy);
  printTarget("calls a second over the fastest peer's", computeSpeedup(busy, EMBEDDED, peers), { atLeast: 2 });
}
