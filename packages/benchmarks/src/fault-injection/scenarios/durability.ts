import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTempDirectory } from '@toolgate/testkit';
import { createFinding, formatCounts, type Finding } from '../finding.ts';
import { startDeployment, type Mode } from '../deployment.ts';
import { WriteTracker } from '../writes.ts';
import { MIB } from './limits.ts';

const KILL_AFTER_WRITES = [30, 60, 90];
/**
 * Free disk space. At 1 MiB a table cannot grow; at 20 MiB the write-ahead log cannot allocate its next 16 MiB segment,
 * which is fatal.
 */
const FREE_SPACE_MIB = { table: 1, log: 20 };

export async function* killProcessesDuringWrites(mode: Mode): AsyncGenerator<Finding> {
  await using stack = new AsyncDisposableStack();
  const { gateway } = await startDeployment(stack, { mode });
  const writes = new WriteTracker(gateway);
  await writes.run(1);
  for (const writeCount of KILL_AFTER_WRITES) {
    const [targetCount, earlierFailures] = [writes.count + writeCount, writes.failures.length];
    const writing = writes.run(Infinity);
    while (writes.count < targetCount && writes.failures.length === earlierFailures) await sleep(10);
    await Promise.all(gateway.members.map((member) => member.process.stop('SIGKILL')));
    await writing;
    await gateway.restart();
  }
  const lost = await writes.countLost();
  yield createFinding(
    `kill -9 everything during writes, ${KILL_AFTER_WRITES.length} times (${mode})`,
    `${writes.count} keys, servers, agents and skills acknowledged; lost: ${lost}`,
    { 'every kind was written': writes.coversEveryKind, 'nothing acknowledged is lost': lost === 0 },
  );
}

/** Mounts a 160 MB tmpfs and sets `TMPDIR` to it. */
function useSmallDisk(stack: AsyncDisposableStack): string {
  const disk = stack.adopt(createTempDirectory(), (directory) => rmSync(directory, { recursive: true }));
  const { status, stderr } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=160m', 'tmpfs', disk], {
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`This drill mounts a tmpfs, so it needs Linux and root. ${stderr}`);
  stack.defer(() => void spawnSync('umount', ['--lazy', disk]));
  chmodSync(disk, 0o777);
  const { TMPDIR = '' } = process.env;
  process.env.TMPDIR = disk;
  stack.defer(() => void (process.env.TMPDIR = TMPDIR));
  return disk;
}

async function fillDiskUnder(part: keyof typeof FREE_SPACE_MIB, mode: Mode): Promise<Finding> {
  await using stack = new AsyncDisposableStack();
  const disk = useSmallDisk(stack);
  const { gateway, postgres } = await startDeployment(stack, { mode });
  const writes = new WriteTracker(gateway);
  await writes.run(5);

  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(join(disk, 'ballast'), Buffer.alloc(bavail * bsize - FREE_SPACE_MIB[part] * MIB));
  await writes.run(50, MIB);
  const whileFull = writes.failures.splice(0);
  rmSync(join(disk, 'ballast'));
  await writes.run(1);
  const neededRestart = writes.failures.splice(0).length > 0;

  await postgres?.stop();
  await postgres?.start();
  await gateway.restart();
  await writes.run(1);
  const lost = await writes.countLost();
  return createFinding(
    `Fill the disk under the database's ${part} (${mode})`,
    `rejected: ${formatCounts(whileFull)}; with space again, writes work ${neededRestart ? 'after a restart' : 'at once'}; ${writes.count} acknowledged; lost: ${lost}`,
    {
      'writes are rejected with a 503': whileFull.length > 0 && whileFull.every((failure) => failure.startsWith('503')),
      'writes work again': writes.failures.length === 0,
      'nothing acknowledged is lost': lost === 0,
    },
  );
}

export async function* fillDisk(mode: Mode): AsyncGenerator<Finding> {
  yield await fillDiskUnder('table', mode);
  yield await fillDiskUnder('log', mode);
}
