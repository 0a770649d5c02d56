import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startUpstreams, createTextResult, type ApiResponse, type Toolgate, type Upstreams } from '@toolgate/testkit';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { createFinding, formatSeconds, type Finding } from '../finding.ts';
import { startDeployment, type Mode } from '../deployment.ts';
import { getFailure } from '../load.ts';
import { createSampleSkill } from '../writes.ts';

export const MIB = 1024 * 1024;
/** Allowance for the JSON envelope around a payload. */
const ENVELOPE_BYTES = 1_024;
export const MAX_HEAP_MIB = 768;
export const MAX_MEMORY_MIB = 2_048;
const MAX_DURATION_MS = 30_000;
const MAX_REJECTION_MS = 10_000;

interface Target {
  gateway: Toolgate;
  upstreams: Upstreams;
  key: string;
}

interface Limit {
  name: string;
  at: number;
  past: number;
  /** Resolves to the failure for an input of `size`, or undefined on success. */
  attempt(target: Target, size: number): Promise<string | undefined>;
}

const awaitFailure = (httpResponse: Promise<ApiResponse>): Promise<string | undefined> =>
  httpResponse.then(getFailure, () => 'no response');

async function addServer({ gateway, upstreams }: Target, count: number): Promise<string | undefined> {
  const name = `many${count}`;
  upstreams.servers[name] = Array.from({ length: count }, (_, n) => ({
    name: `tool_${n}`,
    description: `Reads record ${n}`,
  }));
  await gateway.post('/v1/mcp/server', { server_name: name, url: upstreams.url(name) });
  for (const deadline = performance.now() + MAX_DURATION_MS; performance.now() < deadline; await sleep(200)) {
    const { body } = await gateway.get(`/v1/mcp/server/${name}`);
    if (body.status === 'unhealthy') return `unhealthy "${body.health_check_error}"`;
    if (body.status === 'healthy')
      return awaitFailure(
        gateway.callTool(
          await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: [name] }),
          `${name}-tool_${count - 1}`,
        ),
      );
  }
  return 'no response';
}

async function uploadZip({ gateway }: Target, unpackedBytes: number): Promise<string | undefined> {
  const zip = new ZipWriter(new Uint8ArrayWriter(), { level: 1 });
  await zip.add('SKILL.md', new Uint8ArrayReader(Buffer.from(createSampleSkill('large').content, 'base64')));
  await zip.add('data.bin', new Uint8ArrayReader(new Uint8Array(unpackedBytes)));
  const content = Buffer.from(await zip.close()).toString('base64');
  return awaitFailure(gateway.post('/v1/skills', { files: [{ path: 'large.zip', content }] }));
}

const LIMITS: Limit[] = [
  {
    name: 'A request of 16 MiB',
    at: 16 * MIB - ENVELOPE_BYTES,
    past: 16 * MIB + 1,
    attempt: ({ gateway, key }, size) => awaitFailure(gateway.callTool(key, 'sized-take', { text: 'x'.repeat(size) })),
  },
  {
    name: 'A result of 32 MiB',
    at: 32 * MIB - ENVELOPE_BYTES,
    past: 32 * MIB + 1,
    attempt: ({ gateway, key }, size) => awaitFailure(gateway.callTool(key, 'sized-give', { size })),
  },
  {
    name: 'JSON 128 deep',
    at: 128,
    past: 1_000_000,
    attempt({ gateway, key }, depth) {
      const nested = '['.repeat(depth - 3) + ']'.repeat(depth - 3);
      const body = `{"name":"mcp_tool_call","arguments":{"tool_name":"sized-take","arguments":{"nested":${nested}}}}`;
      return awaitFailure(gateway.post('/mcp-rest/tools/call', body, { key }));
    },
  },
  {
    name: 'A query of 32,000 characters',
    at: 32_000,
    past: 8 * MIB,
    attempt({ gateway, key }, length) {
      const query = randomBytes(length).toString('base64').replaceAll(/\W/g, ' ').slice(0, length);
      return awaitFailure(
        gateway.post('/mcp-rest/tools/call', { name: 'mcp_tool_search', arguments: { query } }, { key }),
      );
    },
  },
  {
    name: 'A skill of 512 files',
    at: 512,
    past: 100_000,
    attempt({ gateway }, count) {
      const files = Array.from({ length: count - 1 }, (_, n) => ({ path: `notes/${n}.txt`, content: btoa('note') }));
      return awaitFailure(gateway.post('/v1/skills', { files: [createSampleSkill('many'), ...files] }));
    },
  },
  { name: 'A skill of 16 MiB unpacked', at: 16 * MIB - ENVELOPE_BYTES, past: 256 * MIB, attempt: uploadZip },
  { name: 'A server of 50,000 tools', at: 50_000, past: 50_001, attempt: addServer },
];

/** Returns the highest peak RSS of any process since the previous call, and resets it. Requires Linux's /proc. */
export function takePeakMib({ members }: Toolgate): number {
  const peaks = members.map(({ process: { child } }) => {
    const kib = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
    writeFileSync(`/proc/${child.pid}/clear_refs`, '5');
    return Math.round(Number(kib) / 1_024);
  });
  return Math.max(...peaks);
}

async function measureDuration(
  work: () => Promise<string | undefined>,
): Promise<{ failure: string | undefined; ms: number }> {
  const start = performance.now();
  return { failure: await work(), ms: performance.now() - start };
}

export async function* testLimits(mode: Mode): AsyncGenerator<Finding> {
  await using stack = new AsyncDisposableStack();
  const upstreams = await startUpstreams({
    sized: [{ name: 'take' }, { name: 'give', run: ({ size }) => createTextResult('x'.repeat(Number(size))) }],
  });
  stack.defer(() => upstreams.close());
  const env = { NODE_OPTIONS: `--max-old-space-size=${MAX_HEAP_MIB}` };
  const { gateway } = await startDeployment(stack, { mode, env, config: { mcp_servers: upstreams.config } });
  const target = {
    gateway,
    upstreams,
    key: await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['sized'] }),
  };

  for (const limit of LIMITS) {
    takePeakMib(gateway);
    const at = await measureDuration(() => limit.attempt(target, limit.at));
    const past = await measureDuration(() => limit.attempt(target, limit.past));
    const peak = takePeakMib(gateway);
    yield createFinding(
      `${limit.name} (${mode})`,
      `${at.failure ?? 'served'} in ${formatSeconds(at.ms)}; at ${limit.past.toLocaleString('en')}: ${past.failure ?? 'served'} in ${formatSeconds(past.ms)}; largest process ${peak} MiB`,
      {
        'input at the limit is served in time': !at.failure && at.ms < MAX_DURATION_MS,
        'input past it is rejected quickly':
          /^(4\d\d|tool error|unhealthy)/.test(past.failure ?? '') && past.ms < MAX_REJECTION_MS,
        'memory stays under the cap': peak < MAX_MEMORY_MIB,
      },
    );
  }
}
