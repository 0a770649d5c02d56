import { setTimeout as sleep } from 'node:timers/promises';
import { APPS, type Cluster } from '../cluster.ts';
import { createFinding, formatSeconds, formatCounts, type Finding } from '../finding.ts';
import { countDuplicateCalls, listFailures, BackgroundLoad } from '../load.ts';

/** A load balancer removes a pod from rotation this long before SIGTERM. */
const WITHDRAWAL_MS = 200;
/** Time for NATS and the load balancer to detect a closed socket. */
const NOTICE_MS = 100;

export async function* restartServices(cluster: Cluster): AsyncGenerator<Finding> {
  const { gateway, key } = cluster;
  await gateway.callTool(key, 'counter-next');
  const load = new BackgroundLoad(cluster);
  for (const member of APPS.flatMap((app) => gateway.listMembers(app))) {
    load.drainedUrls.add(member.url);
    await sleep(WITHDRAWAL_MS);
    await gateway.restart([member]);
    load.drainedUrls.delete(member.url);
  }
  const attempts = await load.stop();
  const failures = listFailures(attempts);
  yield createFinding(
    'Restart each of the ten processes in turn',
    `${attempts.length} requests; failed: ${formatCounts(failures)}`,
    {
      'no request fails': failures.length === 0,
      'no call runs twice': countDuplicateCalls(cluster) === 0,
    },
  );

  const notice: string | undefined = (await gateway.callTool(key, 'counter-next')).body._meta?.['toolgate/state-lost'];
  yield createFinding("Call a stdio server after its executor's restart", `its result says: ${notice ?? 'nothing'}`, {
    'the lost state is reported': notice !== undefined,
  });
}

export async function* killServices(cluster: Cluster): AsyncGenerator<Finding> {
  const { gateway } = cluster;
  const load = new BackgroundLoad(cluster);
  const killTimes: number[] = [];
  for (const member of APPS.flatMap((app) => gateway.listMembers(app).slice(0, 1))) {
    await load.waitUntilHealthy();
    await member.process.stop('SIGKILL');
    killTimes.push(performance.now());
    await gateway.restart([member]);
  }
  await load.waitUntilHealthy();
  const attempts = await load.stop();
  const failed = attempts.filter(({ failure }) => failure);
  // Nothing in this load takes a second unless it is lost, so one that was sent earlier was not in flight.
  const late = failed.filter(({ sentAt }) => !killTimes.some((at) => sentAt > at - 1_000 && sentAt < at + NOTICE_MS));
  const longest = Math.max(0, ...failed.map(({ sentAt, completedAt }) => completedAt - sentAt));
  yield createFinding(
    'kill -9 one replica of each service',
    `${attempts.length} requests; failed: ${formatCounts(listFailures(failed))}, of them not in flight: ${formatCounts(listFailures(late))}; longest wait for an error ${formatSeconds(longest)}`,
    { 'only requests in flight fail': late.length === 0, 'no call runs twice': countDuplicateCalls(cluster) === 0 },
  );
}
