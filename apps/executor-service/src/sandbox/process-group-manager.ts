import {
  spawn as spawnDirectly,
  type ChildProcess,
  type ChildProcessByStdio,
  type ChildProcessWithoutNullStreams,
} from 'node:child_process';
import type { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';

const GRACE_PERIOD_MS = 1_000;
const POLL_INTERVAL_MS = 20;
// Windows has no process groups, but Node's job object terminates child processes when this process exits.
const HAS_GROUPS = process.platform !== 'win32';

/** Each stdin line lists the running process groups. stdin closes when this process exits, even on SIGKILL. */
const REAPER_SCRIPT = `
  let groups = [];
  const signal = (name) => groups.forEach((id) => { try { process.kill(-id, name); } catch {} });
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => {});
  require('node:readline').createInterface({ input: process.stdin })
    .on('line', (line) => (groups = JSON.parse(line)))
    .on('close', () => { signal('SIGTERM'); setTimeout(signal, groups.length && ${GRACE_PERIOD_MS}, 'SIGKILL'); });
`;

export interface Command {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string | undefined;
}

/** Returns false if no process received `signal`. */
function signalGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(HAS_GROUPS ? -id : id, signal);
  } catch {
    return false;
  }
}

async function waitForExit(id: number): Promise<boolean> {
  for (let elapsedMs = 0; elapsedMs < GRACE_PERIOD_MS && signalGroup(id, 0); elapsedMs += POLL_INTERVAL_MS)
    await sleep(POLL_INTERVAL_MS);
  return !signalGroup(id, 0);
}

/**
 * Runs each child in its own process group, so that its descendants terminate with it and none outlives this process.
 */
export class ProcessGroupManager {
  private readonly groupIds = new Set<number>();
  private reaper: ChildProcessByStdio<Writable, null, null> | undefined;

  start({ command, args, env, cwd }: Command, hasStatusPipe = false): ChildProcessWithoutNullStreams {
    const stdio = Array<'pipe'>(hasStatusPipe ? 4 : 3).fill('pipe');
    const child = spawn(command, args, { env, cwd, stdio, detached: HAS_GROUPS, windowsHide: true });
    if (child.pid !== undefined) {
      this.groupIds.add(child.pid);
      this.updateReaper();
    }
    return child as ChildProcessWithoutNullStreams;
  }

  kill({ pid }: ChildProcess): void {
    if (pid !== undefined) signalGroup(pid, 'SIGKILL');
  }

  /** Closes stdin, then sends SIGTERM and SIGKILL, each only if the group is still running after `GRACE_PERIOD_MS`. */
  async stop({ pid, stdin }: ChildProcessWithoutNullStreams): Promise<void> {
    if (pid === undefined) return;
    stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      if (await waitForExit(pid)) break;
      signalGroup(pid, signal);
    }
    this.groupIds.delete(pid);
    this.updateReaper();
  }

  private updateReaper(): void {
    if (!HAS_GROUPS) return;
    this.reaper ??= this.startReaper();
    this.reaper.stdin.write(`${JSON.stringify([...this.groupIds])}\n`);
    if (this.groupIds.size > 0) return;
    this.reaper.stdin.end();
    this.reaper = undefined;
  }

  private startReaper(): ChildProcessByStdio<Writable, null, null> {
    const reaper = spawnDirectly(process.execPath, ['-e', REAPER_SCRIPT], {
      env: {},
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    // The next update starts a new reaper and sends it all group ids.
    const clearReaper = (): void => {
      if (this.reaper === reaper) this.reaper = undefined;
    };
    reaper.on('error', clearReaper).on('exit', clearReaper).unref();
    (reaper.stdin as Socket).on('error', clearReaper).unref();
    return reaper;
  }
}
