// The entry point of a process that restricts itself, and then becomes the stdio server in its arguments.
import { mkdirSync, writeSync } from 'node:fs';
import { constants, homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ACCESS, ALL_ACCESS, getLandlockAbi, LandlockRuleset } from './landlock.ts';
import { SANDBOX_OPT_OUT, STATUS_DESCRIPTOR, VARIABLE_PREFIX, type LaunchRequest } from './launch-request.ts';
import { isWithin, resolveTargets, tracePath } from './paths.ts';
import { denyNetwork, dropPrivileges } from './privileges.ts';
import { callLibc, packWords, toMachineWord } from './syscalls.ts';

const ABI_WITH_TRUNCATE = 3;
const ABI_WITH_SIGNALS = 6;
const F_SETFD = 2;
const FD_CLOEXEC = 1;
/** The paths that any process needs, even when `read_paths` or `write_paths` is set. */
const SYSTEM_READ_PATHS = '/usr /bin /sbin /lib /lib64 /etc /etc/resolv.conf /proc /sys /dev/urandom /dev/random';
const SYSTEM_WRITE_PATHS = ['/dev/null', '/dev/zero', '/dev/full'];
/** Where npx, uvx and browsers write. */
const HOME_DIRECTORIES = '.npm .config .local .pki .cache/uv .cache/pip .cache/ms-playwright .cache/ms-playwright-mcp';

function checkAbi({ options }: LaunchRequest): void {
  const abi = getLandlockAbi();
  if (abi < ABI_WITH_TRUNCATE) throw new Error('it needs Linux 6.2 or later with Landlock enabled');
  if (abi < ABI_WITH_SIGNALS && !options.allow_signals)
    throw new Error('blocking signals needs Linux 6.12; `sandbox: { allow_signals: true }` keeps all other protection');
}

function restoreEnvironment(): void {
  const variables = Object.entries(process.env);
  for (const [name] of variables) delete process.env[name];
  for (const [name, value] of variables) {
    if (name.startsWith(VARIABLE_PREFIX)) process.env[name.slice(VARIABLE_PREFIX.length)] = value;
  }
}

/** Rules can only name what exists, so these are created ahead of the server. */
function createHomeDirectories(): void {
  for (const name of HOME_DIRECTORIES.split(' ')) {
    try {
      mkdirSync(join(homedir(), name), { recursive: true, mode: 0o700 });
    } catch {
      // The home directory is read-only, as it would be without a sandbox.
    }
  }
}

function buildRuleset({
  options,
  protectedPaths,
  reliesOnNamespace,
  temporaryDirectory,
  cwd,
}: LaunchRequest): LandlockRuleset {
  const ruleset = new LandlockRuleset(!options.allow_signals);
  const isConfined = options.read_paths !== undefined || options.write_paths !== undefined;
  if (reliesOnNamespace && !isConfined) {
    ruleset.allow('/', ALL_ACCESS);
    return ruleset;
  }
  const unreadable = resolveTargets(protectedPaths.hidden);
  const traces = [...protectedPaths.hidden, ...protectedPaths.readOnly].map(tracePath);
  const unwritable = traces.flatMap(({ target, entries }) =>
    target === undefined ? [] : [target, ...entries.filter((entry) => tracePath(entry).target !== entry)],
  );
  const isAncestor = (path: string): boolean => {
    const [target] = resolveTargets([path]);
    return target !== undefined && unwritable.some((other) => isWithin(other, target));
  };
  if (!isConfined && isAncestor(homedir())) createHomeDirectories();
  const resolveNamed = (paths: string[] = []): string[] => paths.map((path) => resolve(cwd, path));
  const writable = isConfined ? [...SYSTEM_WRITE_PATHS, ...resolveNamed(options.write_paths)] : ['/'];
  if (process.env.TMPDIR === undefined && (isConfined || isAncestor('/tmp'))) {
    mkdirSync(temporaryDirectory, { mode: 0o700 });
    process.env.TMPDIR = temporaryDirectory;
    writable.push(temporaryDirectory);
  }
  const runtimePaths = [...SYSTEM_READ_PATHS.split(' '), dirname(process.execPath)];
  const readable = isConfined ? [...writable, ...runtimePaths, ...resolveNamed(options.read_paths)] : ['/'];
  for (const path of resolveTargets(readable)) {
    ruleset.allow(path, ACCESS.list);
    ruleset.allow(path, ACCESS.read, unreadable);
  }
  for (const path of resolveTargets(writable)) ruleset.allow(path, ACCESS.write, unwritable);
  return ruleset;
}

function exitWithMessage(message: string): never {
  writeSync(STATUS_DESCRIPTOR, message);
  process.exit(1);
}

const request = JSON.parse(process.env.LAUNCH_REQUEST!) as LaunchRequest;
try {
  checkAbi(request);
  restoreEnvironment();
  const ruleset = buildRuleset(request);
  dropPrivileges();
  if (request.options.network === false) denyNetwork();
  ruleset.enforce();
} catch (error) {
  exitWithMessage(`its sandbox could not be set up: ${(error as Error).message}. ${SANDBOX_OPT_OUT}`);
}
try {
  process.chdir(request.cwd);
  // Node ignores these signals and closes the standard streams on exec, and the server would inherit both.
  for (const signal of [constants.signals.SIGPIPE, constants.signals.SIGXFSZ]) callLibc('signal', signal, 0);
  for (const descriptor of [0, 1, 2]) callLibc('fcntl', descriptor, F_SETFD, 0);
  callLibc('fcntl', STATUS_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
  const argv = process.argv.slice(2);
  callLibc('execvp', argv[0]!, packWords(...argv.map(toMachineWord), 0n));
} catch (error) {
  exitWithMessage(`its command could not be started: ${(error as NodeJS.ErrnoException).code}; check command and cwd`);
}
