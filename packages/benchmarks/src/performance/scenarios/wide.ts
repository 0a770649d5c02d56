import { fileURLToPath } from 'node:url';
import { runToolgate, type Toolgate } from '@toolgate/testkit';
import { createSkillFile } from '../../shared/skill-file.ts';
import type { BenchmarkContext } from '../bench.ts';
import { generateTools } from '../corpus/corpus.ts';
import { createMcpRequest } from '../gateways/mcp-request.ts';
import { storeKeys } from '../gateways/stored-keys.ts';
import {
  createContender,
  createEchoCall,
  listPids,
  createRouteContender,
  createSearchCall,
  createSearchKey,
  waitForEmbeddings,
  waitForTools,
} from '../gateways/toolgate.ts';
import { computeMedian, type Contender } from '../load/load.ts';
import { formatNumber, printMeasurements, printTable } from '../report.ts';
import { createDataRows } from '../upstream/responses.ts';
import { KEYWORDS_ONLY } from './search.ts';

const PAYLOADS = {
  '1 MB of text': { bytes: 1_000_000 },
  '20 MB of text': { bytes: 20_000_000 },
  '1 MB of data': { rows: 20_000 },
  '20 MB of data': { rows: 380_000 },
  '1 MB of data as arguments': { data: createDataRows(20_000) },
};
const SHORT_RUN = { seconds: 0.5 };

export async function benchmarkLargeResults(bench: BenchmarkContext): Promise<void> {
  const contenders: Contender[] = [];
  const config = { mcp_servers: bench.getEchoServer(), toolgate: KEYWORDS_ONLY };
  const gateways = [await bench.startGateway({ config }), await bench.startGateway({ config, mode: 'cluster' })];
  for (const [payload, request] of Object.entries(PAYLOADS)) {
    const args = { text: 'echo-{n}', ...request };
    const direct = createMcpRequest({ url: `${bench.upstream}/json` }, 'tools/call', { name: 'blob', arguments: args });
    contenders.push({ name: `${payload}, directly`, pids: [], request: { ...direct, expect: args.text } });
    for (const gateway of gateways) {
      const key = await createSearchKey(gateway, ['bench']);
      for (const protocol of gateway.nats
        ? (['2025-11-25', 'NATS'] as const)
        : (['2025-11-25', '2026-07-28', 'REST'] as const)) {
        const name = `${payload}, ${gateway.mode}, ${protocol}`;
        const calls = await createContender(name, gateway, key, createEchoCall('bench-blob', args), protocol);
        contenders.push(gateway.nats ? bench.withDatabase(calls) : calls);
      }
    }
  }
  printMeasurements('Large results and arguments, one connection', await bench.load.compare(contenders, SHORT_RUN));
}

export async function benchmarkLists(bench: BenchmarkContext): Promise<void> {
  const servers = bench.getCatalogServers(10_000);
  const gateway = await bench.startGateway({ config: { mcp_servers: servers, toolgate: KEYWORDS_ONLY } });
  await waitForTools(gateway, 10_000);
  const contenders: Contender[] = [];
  for (const tools of [1_000, 10_000]) {
    const key = await gateway.createKey({ mcp_servers: Object.keys(bench.getCatalogServers(tools)) });
    const headers = { authorization: `Bearer ${key}` };
    const [pids, expect] = [listPids(gateway), `_${tools - 1}"`];
    for (const protocolVersion of ['2025-11-25', '2026-07-28'] as const) {
      const request = {
        ...createMcpRequest({ url: `${gateway.url}/mcp`, headers }, 'tools/list', {}, protocolVersion),
        expect,
      };
      contenders.push({ name: `${formatNumber(tools)} tools, ${protocolVersion}`, pids, request });
    }
    contenders.push({
      name: `${formatNumber(tools)} tools, REST`,
      pids,
      request: { url: `${gateway.url}/mcp-rest/tools/list`, method: 'GET', headers, expect },
    });
  }
  const headers = { authorization: `Bearer ${await createSearchKey(gateway, Object.keys(servers))}` };
  contenders.push(
    {
      name: 'The four tools, reaching 10,000',
      pids: listPids(gateway),
      request: {
        ...createMcpRequest({ url: `${gateway.url}/mcp`, headers }, 'tools/list', {}),
        expect: 'skill_search',
      },
    },
    createRouteContender("A page of the console's tools", gateway, '/v1/tools', 'description'),
    createRouteContender('POST /search', gateway, '/search', '[', { query: '{query}' }),
  );
  printMeasurements('Lists, embedded, one connection', await bench.load.compare(contenders, SHORT_RUN));
}

export async function benchmarkStdio(bench: BenchmarkContext): Promise<void> {
  const server = {
    command: process.execPath,
    args: [fileURLToPath(new URL('../upstream/stdio.worker.ts', import.meta.url))],
  };
  const names = ['s0', 's1', 's2'];
  const mcp_servers = {
    ...Object.fromEntries(names.map((name) => [name, server])),
    shared: { ...server, isolation: 'shared' },
  };
  const gateway = await bench.startGateway({ config: { mcp_servers, toolgate: KEYWORDS_ONLY } });
  const keys = await storeKeys(gateway, 300, Object.keys(mcp_servers));
  // 300 is a multiple of 3, so each key keeps to one server.
  const spread = createEchoCall('s{third}-echo');
  const contenders = [
    await createContender('One key', gateway, keys.slice(0, 1), createEchoCall('s0-echo')),
    await createContender('300 keys, one shared process', gateway, keys, createEchoCall('shared-echo')),
    await createContender('90 keys on 3 servers, a process each', gateway, keys.slice(0, 90), spread),
    await createContender('300 keys on 3 servers, a process each while memory allows', gateway, keys, spread),
  ];
  const results = [];
  for (const entry of contenders) {
    await bench.load.run(entry, { connections: 8, requests: keys.length, seconds: 120 });
    results.push(...(await bench.load.compare([entry], { connections: 8, seconds: 1 })));
  }
  printMeasurements('Calls to stdio servers, 8 connections', results);
}

async function fillRegistry(bench: BenchmarkContext, gateway: Toolgate, count: number): Promise<void> {
  for (const { name, description } of generateTools(bench.dataDirectory).take(count)) {
    const label = name
      .toLowerCase()
      .replaceAll(/[^a-z\d]+/g, '-')
      .replace(/^-/, '');
    const card = { name, description, url: bench.upstream, skills: [] };
    const skill = createSkillFile(label, description.slice(0, 1_000), `${description}\n`);
    for (const reply of [
      await gateway.post('/v1/agents', { agent_name: label, agent_card_params: card, agent_access_groups: ['all'] }),
      await gateway.post('/v1/skills', { files: [skill] }),
    ]) {
      if (reply.status !== 200) throw new Error(`Filling the registry failed: ${reply.text}`);
    }
  }
}

export async function benchmarkRegistrySearch(bench: BenchmarkContext): Promise<void> {
  const contenders: Contender[] = [];
  for (const count of [100, 1_000]) {
    const gateway = await bench.startGateway({});
    await fillRegistry(bench, gateway, count);
    await waitForEmbeddings(gateway);
    await gateway.post('/user/new', { user_id: 'admin', user_role: 'proxy_admin', auto_create_key: false });
    const key = await gateway.createKey({ mcp_tool_search_enabled: true }, { user_id: 'admin' });
    contenders.push(
      await createContender(`${formatNumber(count)} agents`, gateway, key, createSearchCall('agent_search')),
    );
    contenders.push(
      await createContender(`${formatNumber(count)} skills`, gateway, key, createSearchCall('skill_search')),
    );
  }
  // An extra warm-up, because one round is too short for JIT compilation.
  for (const entry of contenders) await bench.load.run(entry, { requests: 500, seconds: 60 });
  printMeasurements(
    'Hybrid search of agents and skills, embedded, one connection',
    await bench.load.compare(contenders, SHORT_RUN),
  );
}

export async function benchmarkCli(bench: BenchmarkContext): Promise<void> {
  const gateway = await bench.startGateway({
    config: { mcp_servers: { ...bench.getEchoServer(), ...bench.getCatalogServers(1_000) }, toolgate: KEYWORDS_ONLY },
  });
  const rows: string[][] = [];
  for (const command of [
    '--version',
    'search read a file',
    'call bench-echo text=hello',
    'keys create',
    'servers list',
  ]) {
    const times: number[] = [];
    for (let run = 0; run < 5; run++) {
      const started = performance.now();
      const { code, output } = await runToolgate(command.split(' '), {
        TOOLGATE_URL: gateway.url,
        TOOLGATE_KEY: gateway.masterKey,
      });
      if (code !== 0) throw new Error(`toolgate ${command} failed: ${output}`);
      times.push(performance.now() - started);
    }
    rows.push([`\`toolgate ${command}\``, formatNumber(computeMedian(times))]);
  }
  printTable('The command line, from start to exit', ['', 'Median ms'], rows);
}
