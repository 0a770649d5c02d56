import type { BenchmarkContext } from '../bench.ts';
import { createContender, createEchoCall, createSearchKey, waitForEmbeddings } from '../gateways/toolgate.ts';
import { printMeasurements } from '../report.ts';

export async function benchmarkHttpApi(bench: BenchmarkContext): Promise<void> {
  const url = `${bench.upstream}/api`;
  const direct = {
    name: 'The API, directly',
    pids: [],
    request: { url: `${url}/echo/echo-{n}`, method: 'GET' as const, expect: 'echo-{n}' },
  };
  const gateway = await bench.startGateway({
    config: { mcp_servers: { bench: { url, spec_path: `${url}/openapi.json` } } },
  });
  await waitForEmbeddings(gateway);
  const key = await createSearchKey(gateway, ['bench']);
  const contenders = [
    direct,
    await createContender('Toolgate embedded, MCP 2025-11-25', gateway, key, createEchoCall(), '2025-11-25'),
  ];
  printMeasurements('Calls to an HTTP API, 32 connections', await bench.load.compare(contenders, { connections: 32 }));
  printMeasurements(
    'Calls to an HTTP API, one connection',
    await bench.load.compare(contenders, { connections: 1, seconds: 1 }),
  );
}
