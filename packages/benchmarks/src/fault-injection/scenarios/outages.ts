import { setTimeout as sleep } from 'node:timers/promises';
import { HANG_TIMEOUT_S, type Cluster } from '../cluster.ts';
import { createFinding, formatSeconds, formatCounts, type Finding } from '../finding.ts';
import { countDuplicateCalls, getFailure, listFailures, BackgroundLoad } from '../load.ts';

const NATS_OUTAGE_MS = 2_000;
const POSTGRES_OUTAGE_MS = 60_000;
/** The default of `toolgate.auth.max_stale`. */
const MAX_STALE_MS = 5_000;
const HANGING_CALLS = 200;

export async function* restartNats(cluster: Cluster): AsyncGenerator<Finding> {
  const load = new BackgroundLoad(cluster);
  await load.waitUntilHealthy();
  await cluster.gateway.nats?.stop();
  await sleep(NATS_OUTAGE_MS);
  await cluster.gateway.nats?.start();
  const backAt = performance.now();
  const recovery = (await load.waitUntilHealthy()) - backAt;
  const failures = listFailures(await load.stop());
  yield createFinding(
    `Stop NATS for ${formatSeconds(NATS_OUTAGE_MS)}`,
    `failed: ${formatCounts(failures)}; recovered ${formatSeconds(recovery)} after its return`,
    {
      'each failure is a 502, 503 or 504': failures.every((failure) => /^50[234]/.test(failure)),
      'no call runs twice': countDuplicateCalls(cluster) === 0,
      'it recovers by itself': Number.isFinite(recovery),
    },
  );
}

export async function* stopPostgres(cluster: Cluster): AsyncGenerator<Finding> {
  const load = new BackgroundLoad(cluster);
  await load.waitUntilHealthy();
  await cluster.postgres.stop();
  const stoppedAt = performance.now();
  await sleep(POSTGRES_OUTAGE_MS);
  const startingAt = performance.now();
  await cluster.postgres.start();
  const recovery = (await load.waitUntilHealthy()) - startingAt;
  const attempts = await load.stop();
  const allowed = attempts.filter(({ failure, completedAt }) => !failure && completedAt < startingAt);
  const lastAllowed = Math.max(...allowed.map(({ sentAt }) => sentAt)) - stoppedAt;
  const failures = listFailures(attempts);
  yield createFinding(
    `Stop Postgres for ${formatSeconds(POSTGRES_OUTAGE_MS)}`,
    `last request allowed ${formatSeconds(lastAllowed)} after the stop; failed: ${formatCounts(failures)}; recovered ${formatSeconds(recovery)} after its start`,
    {
      'each failure is a 503': failures.every((failure) => failure === '503 unavailable'),
      'nothing is allowed past max_stale': lastAllowed <= MAX_STALE_MS,
      'it recovers by itself': Number.isFinite(recovery),
    },
  );
}

export async function* hangUpstream(cluster: Cluster): AsyncGenerator<Finding> {
  const { gateway, key } = cluster;
  const load = new BackgroundLoad(cluster);
  await load.waitUntilHealthy();
  const start = performance.now();
  const responses = await Promise.all(Array.from({ length: HANGING_CALLS }, () => gateway.callTool(key, 'stuck-hang')));
  const waited = performance.now() - start;
  const attempts = await load.stop();
  const hung = responses.map((httpResponse) => getFailure(httpResponse) ?? 'success');
  const slowest = Math.max(...attempts.map(({ sentAt, completedAt }) => completedAt - sentAt));
  yield createFinding(
    `Call an upstream that hangs, with \`timeout: ${HANG_TIMEOUT_S}\``,
    `${formatCounts(hung)} within ${formatSeconds(waited)}; other requests failed: ${formatCounts(listFailures(attempts))}, slowest ${formatSeconds(slowest)}`,
    {
      'each call times out': hung.every((failure) => failure === '504 timeout'),
      'they end on time': waited < 2 * HANG_TIMEOUT_S * 1_000,
      'other requests neither fail nor wait': listFailures(attempts).length === 0 && slowest < HANG_TIMEOUT_S * 1_000,
    },
  );
}
