import { setMaxListeners } from 'node:events';
import { request as httpRequest } from 'node:http';
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { startUpstreams, createTextResult, type ApiResponse, type Toolgate } from '@toolgate/testkit';
import { createFinding, formatSeconds, formatCounts, type Finding } from '../finding.ts';
import { startDeployment, type Mode } from '../deployment.ts';
import { getFailure } from '../load.ts';
import { MAX_HEAP_MIB, MAX_MEMORY_MIB, MIB, takePeakMib } from './limits.ts';

const CHILD_KEY_COUNT = 34;
const MIN_DURATION_MS = 4_000;
const MIN_PROBE_ROUNDS = 5;
const PROBE_INTERVAL_MS = 50;
const SERVERS = ['http', 'stdio'];
const CALL_PATH = '/mcp-rest/tools/call';

interface Abuser {
  gateway: Toolgate;
  rootKey: string;
  /** Aborts when the scenario ends. */
  signal: AbortSignal;
}

interface Scenario {
  name: string;
  requestCount: number;
  /** If set, the requests are spread over child keys that may call this tool. */
  childTool?: string;
  /** Resolves to the HTTP status. */
  send(abuser: Abuser, key: string, index: number): Promise<number>;
}

/** Resolves with the status and never reads the body, so a large response stays in the gateway's buffers. */
function postWithoutReading({ gateway, signal }: Abuser, key: string, path: string, body: string): Promise<number> {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    httpRequest(gateway.url + path, { method: 'POST', headers, signal, agent: false }, (response) => {
      response.on('error', reject);
      resolve(response.statusCode!);
    })
      .on('error', reject)
      .end(body);
  });
}

function createCallScenario(name: string, requestCount: number, tool: string, toolArguments: object = {}): Scenario {
  const body = JSON.stringify({ name: tool, arguments: toolArguments });
  return {
    name,
    requestCount,
    childTool: tool,
    send: (abuser, key) => postWithoutReading(abuser, key, CALL_PATH, body),
  };
}

const SCENARIOS: Scenario[] = [
  createCallScenario('calls that each hold a stdio process', CHILD_KEY_COUNT, 'stdio-hold'),
  createCallScenario("calls that hold a server's slots and queue", 200, 'http-hold'),
  createCallScenario('calls whose arguments are slow to validate', 100, 'http-match', { word: `${'a'.repeat(50)}!` }),
  createCallScenario('results of 20 MB that are never read', 40, 'http-large'),
  {
    name: 'bodies of 15 MB with 5 million values',
    requestCount: 8,
    send: (abuser, key) =>
      postWithoutReading(
        abuser,
        key,
        CALL_PATH,
        `{"name":"http-match","arguments":{"list":[${'{},'.repeat(5_000_000)}1e400]}}`,
      ),
  },
  {
    name: 'skill uploads with 60 KB of front matter',
    requestCount: 50,
    send(abuser, key, index) {
      const content = btoa(`---\nname: skill-${index}\ndescription: a${': '.repeat(30_000)}\n---\n`);
      return postWithoutReading(abuser, key, '/v1/skills', JSON.stringify({ files: [{ path: 'SKILL.md', content }] }));
    },
  },
  {
    name: 'searches of 32,000 characters',
    requestCount: 200,
    send(abuser, key, index) {
      const query = Array.from({ length: 8_000 }, (_, word) => (word * 31 + index).toString(36))
        .join(' ')
        .slice(0, 32_000);
      return postWithoutReading(
        abuser,
        key,
        CALL_PATH,
        JSON.stringify({ name: 'mcp_tool_search', arguments: { query } }),
      );
    },
  },
];

function createKey(gateway: Toolgate): Promise<string> {
  return gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: SERVERS });
}

async function createScenarioKeys({ gateway, rootKey }: Abuser, { childTool }: Scenario): Promise<string[]> {
  if (childTool === undefined) return [rootKey];
  const keys: string[] = [];
  while (keys.length < CHILD_KEY_COUNT) {
    const httpResponse = await gateway.post('/key/child', { tools: [childTool] }, { key: rootKey });
    if (httpResponse.status !== 200)
      throw new Error(`A child key for ${childTool} could not be created: ${httpResponse.text}`);
    keys.push(httpResponse.body.key);
  }
  return keys;
}

/** Uses each resource with `key` until the scenario has lasted long enough. */
async function probeResources(
  gateway: Toolgate,
  key: string,
): Promise<{ responses: ApiResponse[]; maxLatencyMs: number }> {
  const responses: ApiResponse[] = [];
  const endTime = performance.now() + MIN_DURATION_MS;
  let maxLatencyMs = 0;
  for (let round = 0; round < MIN_PROBE_ROUNDS || performance.now() < endTime; round++) {
    const startTime = performance.now();
    responses.push(
      ...(await Promise.all([
        gateway.callTool(key, 'stdio-count'),
        gateway.callTool(key, 'http-match', { word: 'aaa' }),
        gateway.post(CALL_PATH, { name: 'mcp_tool_search', arguments: { query: 'count' } }, { key }),
      ])),
    );
    maxLatencyMs = Math.max(maxLatencyMs, performance.now() - startTime);
    await sleep(PROBE_INTERVAL_MS);
  }
  return { responses, maxLatencyMs };
}

async function runScenario(gateway: Toolgate, mode: Mode, residentKey: string, scenario: Scenario): Promise<Finding> {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const abuser = { gateway, rootKey: await createKey(gateway), signal: controller.signal };
  const keys = await createScenarioKeys(abuser, scenario);
  const newcomerKey = await createKey(gateway);
  takePeakMib(gateway);
  const requests = Array.from({ length: scenario.requestCount }, (_, index) =>
    scenario
      .send(abuser, keys[index % keys.length]!, index)
      .then(String, () => (controller.signal.aborted ? 'pending' : 'disconnected')),
  );
  const { responses, maxLatencyMs } = await probeResources(gateway, residentKey);
  responses.push(await gateway.callTool(newcomerKey, 'stdio-count'));
  const peakMib = takePeakMib(gateway);
  controller.abort();
  const statuses = await Promise.all(requests);
  const failures = responses.flatMap((httpResponse) => getFailure(httpResponse) ?? []);
  return createFinding(
    `One root key sends ${scenario.requestCount} ${scenario.name} (${mode})`,
    `its requests: ${formatCounts(statuses)}; other keys' failures: ${formatCounts(failures)} of ${responses.length}, the slowest round took ${formatSeconds(maxLatencyMs)}; largest process ${peakMib} MiB`,
    {
      'the load reaches the resource': statuses.every((status) => !['401', '403', '404'].includes(status)),
      "the other keys' calls all succeed": failures.length === 0,
      'the other key keeps its session': responses.every(({ text }) => !text.includes('toolgate/state-lost')),
      'memory stays under the cap': peakMib < MAX_MEMORY_MIB,
    },
  );
}

/** One root key exhausts each shared resource in turn, while another key uses all of them. */
export async function* exhaustSharedResources(mode: Mode): AsyncGenerator<Finding> {
  await using stack = new AsyncDisposableStack();
  const release = Promise.withResolvers<void>();
  const largeResult = createTextResult('x'.repeat(20 * MIB));
  const upstreams = await startUpstreams({
    http: [
      { name: 'hold', run: () => release.promise.then(() => createTextResult('done')) },
      { name: 'match', inputSchema: { type: 'object', properties: { word: { type: 'string', pattern: '^(a+)+$' } } } },
      { name: 'large', run: () => largeResult },
    ],
  });
  stack.defer(() => upstreams.close());
  stack.defer(() => release.resolve());
  const mcp_servers = {
    http: { url: upstreams.url('http'), max_concurrent_requests: 64, max_queued_requests: 64 },
    stdio: {
      command: process.execPath,
      args: [fileURLToPath(new URL('../bare-server.worker.ts', import.meta.url))],
      protocol: 'legacy',
    },
  };
  const env = { NODE_OPTIONS: `--max-old-space-size=${MAX_HEAP_MIB}` };
  const { gateway } = await startDeployment(stack, { mode, env, config: { mcp_servers } });
  const residentKey = await createKey(gateway);
  await probeResources(gateway, residentKey);
  for (const scenario of SCENARIOS) yield await runScenario(gateway, mode, residentKey, scenario);
}
