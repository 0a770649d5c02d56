import { setTimeout as sleep } from 'node:timers/promises';
import { startUpstreams, createTextResult, type ApiResponse } from '@toolgate/testkit';
import { createFinding, formatSeconds, formatCounts, type Finding } from '../finding.ts';
import { startDeployment, type Mode } from '../deployment.ts';
import { getFailure } from '../load.ts';

const CALLS = 1_000;
const RUNNING = 10;
const QUEUED = 40;
const IN_FLIGHT = 200;
const MAX_REJECTION_MS = 20_000;

/** The `wide` server accepts every call, so `requests_in_flight` is the bottleneck. */
const BOTTLENECKS = [
  { server: 'narrow', name: "a server's queue", room: RUNNING + QUEUED, rejection: '429 rate_limited' },
  {
    server: 'wide',
    name: "a key's share of the requests in flight",
    room: IN_FLIGHT / 2,
    rejection: '429 rate_limited',
  },
];

/** Sends calls far above capacity to an upstream that blocks each one until the excess has been rejected. */
export async function* overloadGateway(mode: Mode): AsyncGenerator<Finding> {
  await using stack = new AsyncDisposableStack();
  let release = Promise.withResolvers<void>();
  const hold = { name: 'hold', run: () => release.promise.then(() => createTextResult('done')) };
  const upstreams = stack.adopt(await startUpstreams({ held: [hold] }), (started) => started.close());
  const url = upstreams.url('held');
  const mcp_servers = {
    narrow: { url, max_concurrent_requests: RUNNING, max_queued_requests: QUEUED },
    wide: { url, max_concurrent_requests: CALLS },
  };
  const config = { mcp_servers, toolgate: { limits: { requests_in_flight: IN_FLIGHT } } };
  const { gateway } = await startDeployment(stack, { mode, config });
  const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: Object.keys(mcp_servers) });

  for (const { server, name, room: capacity, rejection } of BOTTLENECKS) {
    const call = (): Promise<ApiResponse> => gateway.callTool(key, `${server}-hold`);
    release.resolve();
    await call();
    release = Promise.withResolvers();
    upstreams.calls.length = 0;

    const start = performance.now();
    const responses: ApiResponse[] = [];
    const calls = Array.from({ length: CALLS }, async () => responses.push(await call()));
    while (responses.length < CALLS - capacity && performance.now() - start < MAX_REJECTION_MS) await sleep(20);
    const [rejected, waited] = [[...responses], performance.now() - start];
    release.resolve();
    await Promise.all(calls);
    const served = responses.filter(({ status }) => status === 200).length;
    const failures = rejected.map((httpResponse) => getFailure(httpResponse) ?? 'success');
    yield createFinding(
      `${CALLS} calls at once, with room for ${capacity} in ${name} (${mode})`,
      `rejected: ${formatCounts(failures)} within ${formatSeconds(waited)}; served: ${served}`,
      {
        'the excess is rejected without waiting for room': rejected.length === CALLS - capacity,
        [`each rejection is a ${rejection}`]: failures.every((failure) => failure === rejection),
        'each rejection has retry-after': rejected.every(({ headers }) => headers.has('retry-after')),
        'the rest are served, and no rejected call ran': served === capacity && upstreams.calls.length === capacity,
        'it recovers by itself': (await call()).status === 200,
      },
    );
  }
}
