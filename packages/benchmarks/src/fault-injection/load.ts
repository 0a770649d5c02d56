import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api, ApiResponse } from '@toolgate/testkit';
import { generateLoad } from '../shared/load-generator.ts';
import type { Cluster } from './cluster.ts';

const REQUESTS_PER_SECOND = 100;
const RECOVERED_AFTER = 100;
const RECOVERY_DEADLINE_MS = 60_000;

type Request = (gateway: Api, key: string) => Promise<ApiResponse>;

const call: Request = (gateway, key) => gateway.callTool(key, 'steady-work', { id: randomUUID() });
const search =
  (name: string): Request =>
  (gateway, key) =>
    gateway.post('/mcp-rest/tools/call', { name, arguments: { query: 'work' } }, { key });

/** Together, these requests exercise every service. */
const REQUEST_MIX: Request[] = [
  call,
  search('mcp_tool_search'),
  call,
  search('skill_search'),
  call,
  search('mcp_tool_search'),
  (gateway, key) => gateway.get('/key/info', { key }),
];

export interface Attempt {
  sentAt: number;
  completedAt: number;
  failure: string | undefined;
}

/** Undefined for a success. */
export function getFailure({ status, headers, body }: ApiResponse): string | undefined {
  if (status >= 300) return `${status} ${headers.get('x-toolgate-error')}`;
  return body?.isError ? `tool error "${body.content[0].text}"` : undefined;
}

/** Sends requests at a fixed rate regardless of latency, round-robin across the gateways. */
export class BackgroundLoad {
  /** URLs of gateways that are out of rotation. */
  readonly drainedUrls: Set<string> = new Set();
  private readonly cluster: Cluster;
  private readonly attempts: Attempt[] = [];
  private readonly requests: Promise<void>[] = [];
  private readonly generating: Promise<number>;
  private isStopped = false;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    // `send` returns at once, so the number of concurrent requests is unbounded.
    const send = (): undefined => void this.requests.push(this.attempt());
    this.generating = generateLoad([send], { perSecond: REQUESTS_PER_SECOND, isDone: () => this.isStopped });
  }

  /** Waits for 100 consecutive successes and returns the send time of the first, or Infinity on timeout. */
  async waitUntilHealthy(): Promise<number> {
    const from = performance.now();
    while (performance.now() < from + RECOVERY_DEADLINE_MS) {
      await sleep(100);
      const recent = this.attempts.filter(({ sentAt }) => sentAt >= from).sort((a, b) => a.sentAt - b.sentAt);
      const run = recent.slice(recent.findLastIndex(({ failure }) => failure) + 1);
      if (run[0] && run.length >= RECOVERED_AFTER) return run[0].sentAt;
    }
    return Infinity;
  }

  /** Resolves once every request has ended. */
  async stop(): Promise<Attempt[]> {
    this.isStopped = true;
    await this.generating;
    await Promise.all(this.requests);
    return this.attempts;
  }

  private async attempt(): Promise<void> {
    const sentAt = performance.now();
    const failure = await this.send(this.requests.length);
    this.attempts.push({ sentAt, completedAt: performance.now(), failure });
  }

  private async send(number: number): Promise<string | undefined> {
    const { gateway, key } = this.cluster;
    const gateways = gateway.gateways.filter(({ url }) => !this.drainedUrls.has(url));
    for (const gateway of number % 2 ? gateways : gateways.toReversed()) {
      try {
        return getFailure(await (REQUEST_MIX[number % REQUEST_MIX.length] ?? call)(gateway, key));
      } catch (error) {
        // Only a request that was never sent may go to the next gateway.
        if ((error as { cause?: { code?: string } }).cause?.code !== 'ECONNREFUSED') return 'no response';
      }
    }
    return 'no gateway';
  }
}

export function listFailures(attempts: Attempt[]): string[] {
  return attempts.flatMap(({ failure }) => failure ?? []);
}

export function countDuplicateCalls({ upstreams }: Cluster): number {
  const ids = upstreams.calls.filter(({ tool }) => tool === 'work').map(({ args }) => args.id);
  return ids.length - new Set(ids).size;
}
