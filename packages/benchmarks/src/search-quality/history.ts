import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasHitAt, computeMean, type Metrics } from './metrics.ts';
import type { Query } from './sets.ts';
import type { ToolGateway } from './tool-gateway.ts';
import { waitUntil } from '../shared/polling.ts';

const KEYS = 20;
/** Time for logged feedback to affect ranking and for cached results to expire. */
const FEEDBACK_DELAY_MS = 3_000;

/** Replays one half of the queries as searches and calls and scores the other, then swaps the halves. */
export async function measureHistory(gateway: ToolGateway, queries: readonly Query[]): Promise<Metrics> {
  const keys = await Promise.all(Array.from({ length: KEYS }, () => gateway.createKey()));
  const reader = await gateway.createKey();
  const before = new Map<Query, string[]>();
  for (const query of queries) before.set(query, await gateway.search(reader, query.query));

  const shuffled = queries.toSorted((query, other) => (hash('sha256', query.id) < hash('sha256', other.id) ? -1 : 1));
  const halves = [0, 1].map((half) => shuffled.filter((_, index) => index % 2 === half));
  const calls: boolean[] = [];
  const scored: { query: Query; found: string[]; isCold: boolean }[] = [];
  for (const [half, replayed] of halves.entries()) {
    const called = await replay(gateway, keys, replayed, calls);
    for (const query of halves[1 - half]!) {
      const isCold = !query.relevant.some((id) => called.has(id));
      scored.push({ query, found: await gateway.search(reader, query.query), isCold });
    }
    await gateway.toolgate.post('/v1/search/reset', {});
  }
  const changeAt = (depth: number, rows: typeof scored): number =>
    computeMean(
      rows.map(({ query, found }) => +hasHitAt(depth, query, found) - +hasHitAt(depth, query, before.get(query)!)),
    );
  return {
    'calls that worked': computeMean(calls),
    'hit@1': computeMean(scored.map(({ query, found }) => hasHitAt(1, query, found))),
    'hit@5': computeMean(scored.map(({ query, found }) => hasHitAt(5, query, found))),
    'change in hit@1': changeAt(1, scored),
    'change in hit@5 of uncalled tools': changeAt(
      5,
      scored.filter(({ isCold }) => isCold),
    ),
  };
}

/** Each search is followed by a call of the first right hit or, if there is none, of the first right tool. */
async function replay(
  gateway: ToolGateway,
  keys: string[],
  queries: readonly Query[],
  calls: boolean[],
): Promise<Set<string>> {
  const followed = async (): Promise<number> => (await gateway.toolgate.get('/v1/search/stats')).body.followed;
  let expected = await followed();
  const called = new Set<string>();
  for (const [index, { query, relevant }] of queries.entries()) {
    const key = keys[index % keys.length]!;
    const id = (await gateway.search(key, query)).find((hit) => relevant.includes(hit)) ?? relevant[0]!;
    const worked = await gateway.call(key, id);
    calls.push(worked);
    if (!worked) continue;
    called.add(id);
    expected++;
  }
  await waitUntil(async () => (await followed()) >= expected, 'the calls to be linked to their searches');
  await sleep(FEEDBACK_DELAY_MS);
  return called;
}
