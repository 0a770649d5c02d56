import { execFile } from 'node:child_process';
import { globSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createTempDirectory, startToolgate } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { LEGACY, MODERN, createRpcRequest } from './fixtures/clients.ts';
import { createConformanceServer, SCHEMA_2020_12 } from './fixtures/conformance-server.ts';
import { listen, serveMcp } from './fixtures/serve.ts';

const SUITE = createRequire(import.meta.url).resolve('@modelcontextprotocol/conformance/dist/index.js');

/** The one scenario that looks for a tool's own name in the list, where a gateway must show it with a prefix. */
const UNPREFIXED_NAME_SCENARIO = 'json-schema-2020-12';

const changes = { tools: 0, prompts: 0 };
const fixture = await serveMcp((notify) => createConformanceServer(changes, notify));
const gateway = await startToolgate({ config: { mcp_servers: { fixture: { url: fixture.url } } } });
const key = await gateway.createKey({ mcp_servers: ['fixture'] });

// The suite cannot send a key, so this adds one and changes nothing else.
const withKey = await listen((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${key}` };
  const proxyRequest = request(`${gateway.url}/mcp`, { method: incoming.method, headers }, (upstreamResponse) => {
    if (outgoing.destroyed) return void upstreamResponse.destroy();
    outgoing.writeHead(upstreamResponse.statusCode!, upstreamResponse.headers).flushHeaders();
    pipeline(upstreamResponse, outgoing, () => {});
  });
  pipeline(incoming, proxyRequest, () => {});
});

afterAll(async () => {
  withKey.close();
  await gateway.stop();
  fixture.close();
});

/** Every check of a run, with its scenario. */
async function runSuite(url, revision) {
  const buildDirectory = createTempDirectory();
  // The exit status is the failure count; the caller inspects the checks instead.
  await new Promise((resolve) =>
    execFile(
      process.execPath,
      [SUITE, 'server', '--url', url, '--requirements', revision, '-o', buildDirectory],
      resolve,
    ),
  );
  const checks = globSync('*/checks.json', { cwd: buildDirectory }).flatMap((file) => {
    const scenario = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(file)![1];
    return JSON.parse(readFileSync(join(buildDirectory, file), 'utf8')).map((check) => ({ ...check, scenario }));
  });
  rmSync(buildDirectory, { recursive: true });
  return checks;
}

const formatCheckName = ({ scenario, id, name }) => `${scenario} ${id} ${name}`;
const passed = ({ status }) => status === 'SUCCESS';

// Some of the suite's checks have a 500 ms timeout, which a loaded machine can exceed.
test.each([LEGACY, MODERN])(
  'what the fixture passes of %s, it passes through us',
  { retry: 2, timeout: 180_000 },
  async (revision) => {
    const direct = (await runSuite(fixture.url, revision)).filter(passed);
    expect(direct).toHaveLength(revision === MODERN ? 164 : 81);

    const outcomes = Map.groupBy(await runSuite(withKey.url, revision), formatCheckName);
    // INFO marks a permitted choice, such as answering in JSON where the fixture streams.
    const holds = (check) =>
      outcomes.get(formatCheckName(check))?.every(({ status }) => status === 'SUCCESS' || status === 'INFO');
    const lost = direct.filter((check) => !holds(check) && check.scenario !== UNPREFIXED_NAME_SCENARIO);
    expect(
      lost.map((check) => `${formatCheckName(check)}: ${outcomes.get(formatCheckName(check))?.at(-1)?.errorMessage}`),
    ).toEqual([]);
  },
);

test.each([LEGACY, MODERN])(
  `the schema that ${UNPREFIXED_NAME_SCENARIO} looks for is listed unchanged in %s`,
  async (protocolVersion) => {
    const { body, headers } = createRpcRequest(protocolVersion, 'tools/list');
    const { tools } = (await gateway.post('/mcp', body, { key, headers })).body.result;
    expect(tools.find(({ name }) => name === 'fixture-json_schema_2020_12_tool').inputSchema).toEqual(SCHEMA_2020_12);
  },
);
