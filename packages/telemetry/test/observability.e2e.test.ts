import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { MATH_TOOLS, ROOT, startToolgate, startUpstreams } from '@toolgate/testkit';
import { PbfReader } from 'pbf';
import { afterAll, expect, test } from 'vitest';

/** The values of one field of a protobuf message, as bytes. */
function readProtobufField(message, number) {
  const read = (tag, found, reader) => tag === number && found.push(Buffer.from(reader.readBytes()));
  return new PbfReader(message).readFields(read, []);
}

const spans = [];
const collector = createServer((request, response) => {
  void buffer(request).then((body) => {
    // OTLP: resource_spans (1), scope_spans (2), spans (2).
    for (const span of readProtobufField(body, 1).flatMap((resource) =>
      readProtobufField(resource, 2).flatMap((scope) => readProtobufField(scope, 2)),
    )) {
      const [trace, id, parent] = [1, 2, 4].map((number) => readProtobufField(span, number)[0]?.toString('hex'));
      spans.push({ trace, id, parent, name: String(readProtobufField(span, 5)[0]), bytes: span.toString('latin1') });
    }
    response.end();
  });
});
await once(collector.listen(0, '127.0.0.1'), 'listening');

const TRACE_ECHO = `
  import { McpServer } from '@modelcontextprotocol/server';
  import { serveStdio } from '@modelcontextprotocol/server/stdio';
  serveStdio(() => {
    const server = new McpServer({ name: 'echo', version: '1' });
    server.registerTool('parent', {}, ({ mcpReq }) => ({ content: [{ type: 'text', text: mcpReq._meta.traceparent }] }));
    return server;
  });`;
const createScriptServer = (code) => ({ command: process.execPath, args: ['--eval', code], cwd: ROOT });

const upstreams = await startUpstreams({ math: MATH_TOOLS });
const gateway = await startToolgate({
  config: {
    mcp_servers: { ...upstreams.config, echo: createScriptServer(TRACE_ECHO), broken: createScriptServer('0') },
    toolgate: { critical_servers: ['math'] },
  },
  env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`, TOOLGATE_LOG_LEVEL: 'debug' },
});
const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math', 'echo'] });
afterAll(async () => {
  await gateway.stop();
  await upstreams.close();
  collector.close();
});

async function scrapeMetrics() {
  const headers = { authorization: `Bearer ${gateway.masterKey}` };
  const pages = gateway.members.map(async ({ url }) => (await fetch(`${url}/metrics`, { headers })).text());
  return (await Promise.all(pages)).join('');
}

test('searches, calls, servers and the index are measured', async () => {
  await gateway.search(key, 'add numbers');
  await gateway.callTool(key, 'math-add', { a: 3, b: 4 });
  await gateway.search(key, 'zebra');
  await gateway.callTool(key, 'math-add', { a: 'three' });
  const series = async () => (await scrapeMetrics()).split('\n');
  await expect
    .poll(series)
    .toEqual(
      expect.arrayContaining([
        'toolgate_searches_total{kind="tools",ranker="keyword",result="hit"} 1',
        'toolgate_searches_total{kind="tools",ranker="keyword",result="empty"} 1',
        'toolgate_searches_followed_total{rank="1"} 1',
        'toolgate_operation_duration_seconds_count{operation="catalog.tools.search"} 2',
        'toolgate_tool_calls_total{server="math",outcome="ok"} 1',
        'toolgate_tool_calls_total{server="math",outcome="invalid"} 1',
        'toolgate_http_requests_total{method="POST",route="/key/generate",status="200"} 1',
        'toolgate_server_up{server="math"} 1',
        'toolgate_server_up{server="broken"} 0',
        'toolgate_server_critical{server="math"} 1',
        'toolgate_index_items{kind="tools"} 3',
        'toolgate_index_items{kind="skills"} 0',
        'toolgate_keyword_fallback{kind="tools"} 0',
      ]),
    );
});

test('no label contains caller input', async () => {
  await gateway.get('/marker-path');
  await gateway.get('/v1/agents/marker-id');
  await gateway.callTool(key, 'marker-tool');
  await gateway.callTool(key, 'math-marker');
  expect(await scrapeMetrics()).not.toContain('marker');
});

test("the gateway's metrics need an admin or viewer key", async () => {
  expect((await gateway.get('/metrics', { key: null })).status).toBe(401);
  expect((await gateway.get('/metrics', { key })).text).toContain('Only proxy admin');
});

test('the dashboard and the alerts use only metrics that exist', async () => {
  const text = ['grafana/toolgate.json', 'prometheus/alerts.yaml'].map((file) =>
    readFileSync(join(ROOT, 'infra', file)),
  );
  const used = text.join().match(/\b(?:toolgate|process|nodejs)_\w+/g);
  const served = [...(await scrapeMetrics()).matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name);
  expect(served).toEqual(expect.arrayContaining(used.map((name) => name.replace(/_(bucket|count)$/, ''))));
});

test("a failed request's id finds its line in the log of the service that rejected it", async () => {
  const { headers } = await gateway.get('/v1/agents/absent');
  const lines = () => gateway.logs.split('\n').filter((line) => line.includes(headers.get('x-request-id')));
  await expect
    .poll(() => lines().map((line) => JSON.parse(line)))
    .toContainEqual(
      expect.objectContaining({ service: 'registry', operation: 'registry.agents.get', code: 'not_found' }),
    );
});

test("a caller's trace runs through the gateway and the executor to the upstream, without keys or arguments", async () => {
  const [trace, callerSpan] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const headers = { traceparent: `00-${trace}-${callerSpan}-01` };
  const { body } = await gateway.callTool(key, 'echo-parent', { a: 123456789 }, { headers });
  const childOf = (parent) =>
    spans.find((span) => span.trace === trace && span.parent === parent && /call/.test(span.name));
  const chain = (parent) => (childOf(parent) ? [childOf(parent), ...chain(childOf(parent).id)] : []);
  await expect
    .poll(() => chain(callerSpan).map(({ name }) => name))
    .toEqual(['POST /mcp-rest/tools/call', 'executor.tools.call', 'tools/call echo-parent']);
  expect(body.content[0].text).toBe(`00-${trace}-${chain(callerSpan).at(-1).id}-01`);
  expect(spans.map(({ bytes }) => bytes).join()).not.toMatch(new RegExp(`${key}|123456789`));
});
