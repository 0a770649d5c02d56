import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseConfig, Settings } from '@toolgate/config';
import { openEmbedder } from '@toolgate/embeddings';
import { createLogger } from '@toolgate/telemetry';
import type { Toolgate } from '@toolgate/testkit';
import { Client } from 'pg';
import type { BenchmarkContext } from './bench.ts';
import { generateUniqueQueries, generateTools } from './corpus/corpus.ts';
import { Random } from './corpus/random.ts';
import { computeMedian } from './load/load.ts';
import { formatNumber, printTable, printTarget } from './report.ts';

const REAL_TEXT_COUNT = 2_000;
const QUERY_COUNT = 200;
const TOP_K = 5;

/** The key of each filter may see one agent in `stride`. */
const FILTERS = [
  { name: 'none', every: 1 },
  { name: '1 in 10', every: 10 },
  { name: '1 in 100', every: 100 },
  { name: '1 in 1,000', every: 1_000 },
];

interface Sample {
  text: string;
  vector: Float32Array;
}

interface RecallResult {
  size: number;
  filter: string;
  recall: number;
  medianMs: number;
}

function dot(vector: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < vector.length; index++) sum += vector[index]! * other[index]!;
  return sum;
}

async function embedWithDefaultModel(texts: string[]): Promise<Sample[]> {
  const embedder = openEmbedder(
    new Settings('config.yaml', parseConfig('', 'config.yaml').config),
    undefined,
    createLogger(),
  )!;
  await embedder.waitUntilLoaded();
  const samples: Sample[] = [];
  for (const text of texts) {
    const [vector] = (await embedder.embedQueries([text])) ?? [];
    if (!vector) throw new Error(`The model returned no vector: ${embedder.status.problem}`);
    samples.push({ text, vector });
  }
  await embedder.close();
  return samples;
}

/** Embedding 50,000 texts is too slow, so each item is a weighted sum of three real vectors. */
function createBlendedSamples(realSamples: Sample[], count: number): Sample[] {
  const random = new Random(1);
  return Array.from({ length: count }, () => {
    const [main, second, third] = [random.pick(realSamples), random.pick(realSamples), random.pick(realSamples)];
    const sum = main.vector.map((value, index) => value + 0.6 * second.vector[index]! + 0.4 * third.vector[index]!);
    const length = Math.sqrt(dot(sum, sum));
    return { text: main.text, vector: sum.map((value) => value / length) };
  });
}

/** A token that identifies `query` and matches no keyword, so that only vectors affect the ranking. */
function createQueryToken(query: number): string {
  return `qzx${String(query).replaceAll(/\d/g, (digit) => 'bcdfghjkmp'[Number(digit)]!)}q`;
}

/** An embeddings endpoint that returns the precomputed vectors. */
async function serveVectors(items: Sample[], queries: Sample[]): Promise<Server> {
  const byText = new Map(
    queries.flatMap(({ text, vector }, index) => [[text, vector] as const, [createQueryToken(index), vector] as const]),
  );
  const getVector = (text: string): Float32Array => {
    const item = /^agent (\d+):/i.exec(text)?.[1];
    if (item) return items[Number(item)]!.vector;
    // The ranker may also embed part of a query. Only latency is measured then, so any query vector will do.
    return byText.get(text) ?? queries[text.length % queries.length]!.vector;
  };
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      const data = (body as { input: string[] }).input.map((text) => ({ embedding: [...getVector(text)] }));
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ data }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Inserts with SQL, because one API transaction per agent would dominate the run time. */
async function insertAgents(databaseUrl: string | undefined, items: Sample[]): Promise<void> {
  const rows = items.map(({ text }, index) => ({
    name: `agent-${index}`,
    groups: FILTERS.filter(({ every: stride }) => index % stride === 0).map(({ name }) => name),
    card: JSON.stringify({ name: 'Agent', description: text }),
  }));
  const client = new Client(databaseUrl);
  await client.connect();
  const insert = `
    INSERT INTO agents (id, name, source, card, groups, sealed, updated_at)
    SELECT name, name, 'api', card, groups, '', now()
    FROM json_to_recordset($1) AS given (name text, card text, groups text[])`;
  await client.query(insert, [JSON.stringify(rows)]).finally(() => client.end());
}

async function startGatewayWithAgents(bench: BenchmarkContext, items: Sample[], api_base: string): Promise<Toolgate> {
  const config = {
    model_list: [{ model_name: 'prepared', litellm_params: { model: 'openai/prepared', api_base } }],
    litellm_settings: { agent_search_embedding_model: 'prepared' },
    toolgate: { embeddings: { model: 'none', batch_size: 256 } },
  };
  const gateway = await bench.startGateway({ mode: 'cluster', config });
  await insertAgents(gateway.env.DATABASE_URL, items);
  await gateway.restart(gateway.listMembers('registry-service'));
  while ((await gateway.get('/health/search')).body.indexing !== 0) await sleep(1_000);
  return gateway;
}

async function measureRecall(
  gateway: Toolgate,
  items: Sample[],
  queries: Sample[],
  { name, every: stride }: (typeof FILTERS)[number],
): Promise<RecallResult> {
  const key = await gateway.createKey({ mcp_tool_search_enabled: true, agent_access_groups: [name] });
  const search = (query: string): Promise<{ agent_name: string }[]> =>
    gateway.search(key, query, { tool: 'agent_search', top_k: TOP_K });
  const visible = items.flatMap(({ vector }, index) =>
    index % stride === 0 ? [{ name: `agent-${index}`, vector }] : [],
  );

  let recallSum = 0;
  for (const [index, query] of queries.entries()) {
    const exact = visible
      .map(({ name, vector }) => ({ name, similarity: dot(vector, query.vector) }))
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, TOP_K);
    const hits = await search(createQueryToken(index));
    recallSum += exact.filter(({ name }) => hits.some(({ agent_name }) => agent_name === name)).length / exact.length;
  }

  const durationsMs: number[] = [];
  for (const { text } of queries) {
    const start = performance.now();
    await search(text);
    durationsMs.push(performance.now() - start);
  }
  const medianMs = computeMedian(durationsMs);
  return { size: items.length, filter: name, recall: (100 * recallSum) / queries.length, medianMs };
}

/**
 * Measures `agent_search` through the public API of a cluster on Postgres. Recall is relative to the exact top 5 by
 * cosine similarity. Latency is measured on sequential real queries with hybrid ranking.
 */
export async function benchmarkRegistryRecall(bench: BenchmarkContext, sizes = [5_000, 50_000]): Promise<void> {
  const texts = generateTools(bench.dataDirectory).map(({ description }) => description.slice(0, 300));
  const realSamples = await embedWithDefaultModel(texts.take(REAL_TEXT_COUNT).toArray());
  const queries = await embedWithDefaultModel(
    generateUniqueQueries(bench.dataDirectory, 1).take(QUERY_COUNT).toArray(),
  );
  const items = createBlendedSamples(realSamples, Math.max(...sizes));
  await using endpoint = await serveVectors(items, queries);

  const results: RecallResult[] = [];
  for (const size of sizes) {
    const registered = items.slice(0, size);
    const gateway = await startGatewayWithAgents(
      bench,
      registered,
      `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`,
    );
    for (const filter of FILTERS) results.push(await measureRecall(gateway, registered, queries, filter));
    await gateway.stop();
  }

  printTable(
    'Agent search on Postgres',
    ['Filter', 'Agents', `Exact top ${TOP_K} found`, 'p50 ms'],
    results.map(({ filter, size, recall, medianMs }) => [
      filter,
      formatNumber(size),
      `${formatNumber(recall)}%`,
      formatNumber(medianMs),
    ]),
  );
  printTarget(
    `the lowest recall of the exact top ${TOP_K}, in percent`,
    Math.min(...results.map(({ recall }) => recall)),
    { atLeast: 98 },
  );
  for (const { name } of FILTERS) {
    const durationsMs = results.filter(({ filter }) => filter === name).map(({ medianMs }) => medianMs);
    printTarget(
      `search time at the largest size over the smallest, filter ${name}`,
      durationsMs.at(-1)! / durationsMs[0]!,
      {
        atMost: 3,
      },
    );
  }
}
