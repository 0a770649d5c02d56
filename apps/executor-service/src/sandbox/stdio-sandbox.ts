import { spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { ProtectedPaths } from '@toolgate/config';
import type { SandboxOptions } from '@toolgate/contracts/executor';
import { UpstreamFailure } from '../http-client/upstream-failure.ts';
import type { Command, ProcessGroupManager } from './process-group-manager.ts';
import { SANDBOX_OPT_OUT, STATUS_DESCRIPTOR, VARIABLE_PREFIX, type LaunchRequest } from './launch-request.ts';

const LAUNCHER = fileURLToPath(new URL('./launcher.worker.ts', import.meta.url));
const NAMESPACE_OWNER = fileURLToPath(new URL('./namespace.worker.ts', import.meta.url));
const NODE = [process.execPath, '--no-warnings', '--disable-sigusr1'];
/** The first needs CAP_SYS_ADMIN, and keeps root's access to other users' files. */
const NAMESPACE_FLAGS = [
  { unshare: [], nsenter: [] },
  { unshare: ['--user', '--map-current-user', '--keep-caps'], nsenter: ['--user', '--preserve-credentials'] },
];

interface Namespace {
  /** The command prefix that enters it. */
  enterCommand: string[];
  servers: Set<ChildProcess>;
}

export interface SandboxedProcess {
  child: ChildProcessWithoutNullStreams;
  /** Resolves once the server's program runs, or to the reason why it does not. */
  launchError: Promise<string>;
}

/** Starts stdio servers under Landlock, and in a shared mount namespace where the system allows one. */
export class StdioSandbox {
  private readonly groups: ProcessGroupManager;
  private readonly protectedPaths: ProtectedPaths;
  private namespace: Promise<Namespace | undefined> | undefined;

  constructor(groups: ProcessGroupManager, protectedPaths: ProtectedPaths) {
    this.groups = groups;
    this.protectedPaths = protectedPaths;
  }

  async startProcess({ command, args, env, cwd }: Command, options: SandboxOptions): Promise<SandboxedProcess> {
    if (process.platform !== 'linux' || !['x64', 'arm64'].includes(process.arch)) {
      const platform = `${process.platform} ${process.arch}`;
      throw new UpstreamFailure('unreachable', `no sandbox is available on ${platform}. ${SANDBOX_OPT_OUT}`);
    }
    if (!isBuiltin('node:ffi'))
      throw new UpstreamFailure('unreachable', `Node ${process.version} lacks node:ffi. ${SANDBOX_OPT_OUT}`);
    // Landlock cannot block chmod, so the namespace is entered even if `mount_namespace` is false.
    const namespace = await (this.namespace ??= this.openNamespace());
    const request: LaunchRequest = {
      cwd: resolve(cwd ?? ''),
      options,
      protectedPaths: this.protectedPaths,
      reliesOnNamespace: namespace !== undefined && options.mount_namespace !== false,
      temporaryDirectory: join(tmpdir(), `toolgate-${randomUUID().slice(0, 13)}`),
    };
    const [program, ...programArgs] = [...(namespace?.enterCommand ?? []), ...NODE, LAUNCHER, command, ...args];
    const variables = Object.entries(env).map(([name, value]) => [VARIABLE_PREFIX + name, value] as const);
    const launcherEnv = { ...Object.fromEntries(variables), LAUNCH_REQUEST: JSON.stringify(request) };
    const child = this.groups.start({ command: program!, args: programArgs, env: launcherEnv, cwd: '/' }, true);
    namespace?.servers.add(child);
    child.once('close', () => {
      namespace?.servers.delete(child);
      rm(request.temporaryDirectory, { recursive: true, force: true }).catch(() => {});
    });
    const launchError = new Promise<string>((resolveError, reject) => {
      child.once('error', reject).once('spawn', () => resolveError(text(child.stdio[STATUS_DESCRIPTOR] as Readable)));
    });
    return { child, launchError };
  }

  private async openNamespace(): Promise<Namespace | undefined> {
    for (const flags of NAMESPACE_FLAGS) {
      const ownerCommand = [...NODE, NAMESPACE_OWNER, JSON.stringify(this.protectedPaths)];
      const owner = spawn('/usr/bin/unshare', [...flags.unshare, '--mount', '--propagation=slave', ...ownerCommand], {
        env: {},
        stdio: ['pipe', 'pipe', 'ignore'],
        detached: true,
      });
      const isReady = await new Promise<boolean>((resolveReady) => {
        owner.on('error', () => resolveReady(false)).on('exit', () => resolveReady(false));
        owner.stdout.once('data', () => resolveReady(true));
      });
      if (!isReady) continue;
      const enterCommand = ['/usr/bin/nsenter', `--target=${owner.pid}`, '--mount', ...flags.nsenter];
      const servers = new Set<ChildProcess>();
      // Without the owner, a replaced config file would stay unprotected.
      owner.on('exit', () => {
        this.namespace = undefined;
        for (const server of servers) this.groups.kill(server);
      });
      for (const handle of [owner, owner.stdin as Socket, owner.stdout as Socket]) handle.unref();
      return { enterCommand, servers };
    }
    return undefined;
  }
}
