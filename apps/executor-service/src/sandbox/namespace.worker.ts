// The entry point of the process that owns the servers' mount namespace. It runs until its standard input ends.
import { closeSync, constants, lstatSync, openSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ProtectedPaths } from '@toolgate/config';
import { isInaccessible, isWithin, resolveTargets, tracePath } from './paths.ts';
import { callLibc, O_PATH, packWords, SYSCALL } from './syscalls.ts';

const MS_BIND = 0x1000;
const MS_REC = 0x4000;
const MS_UNBINDABLE = 0x2_0000;
const AT_FDCWD = -100;
const AT_RECURSIVE = 0x8000;
const MOUNT_ATTRIBUTE = { readOnly: 1n, noDevices: 4n };

const { hidden, readOnly } = JSON.parse(process.argv[2]!) as ProtectedPaths;
const STAGING_DIRECTORY = import.meta.dirname;
const stagingDescriptor = openSync(STAGING_DIRECTORY, O_PATH);
const applied = { pin: new Set<string>(), readOnly: new Set<string>(), mask: new Set<string>() };
let watchers: FSWatcher[] = [];

/** The birth time tells a new file from a deleted one whose inode number it reuses. */
function getIdentity(path: string): string {
  const { dev, ino, birthtimeNs } = lstatSync(path, { bigint: true });
  return `${path}:${dev}:${ino}:${birthtimeNs}`;
}

function applyOnce(identities: Set<string>, path: string, apply: (path: string) => void): void {
  try {
    if (identities.has(getIdentity(path))) return;
    apply(path);
    identities.add(getIdentity(path));
  } catch (error) {
    // A path that is being replaced causes another event.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}

function setMountAttributes(path: string, attributes: bigint): void {
  callLibc('syscall', SYSCALL.mountSetattr, AT_FDCWD, path, AT_RECURSIVE, packWords(attributes, 0n, 0n, 0n), 32);
}

function mountReadOnly(path: string): void {
  callLibc('mount', path, path, 0, MS_BIND | MS_REC);
  setMountAttributes(path, MOUNT_ATTRIBUTE.readOnly);
}

/** Opening a device fails on a mount without devices, also for root. */
function mountMask(path: string): void {
  if (lstatSync(path).isDirectory()) callLibc('mount', 'tmpfs', path, 'tmpfs', 0, 'mode=555');
  else callLibc('mount', '/dev/null', path, 0, MS_BIND);
  setMountAttributes(path, MOUNT_ATTRIBUTE.readOnly | MOUNT_ATTRIBUTE.noDevices);
}

/**
 * Linux cannot rename or delete an entry that is a mount point anywhere in the namespace. The mount is made in a
 * second, hidden view of the parent, because one in the visible tree would make renames across it fail with EXDEV.
 */
function pinEntry(path: string): void {
  callLibc('mount', dirname(path), STAGING_DIRECTORY, 0, MS_BIND | MS_REC);
  // Otherwise each later view would copy all earlier ones.
  callLibc('mount', 0, STAGING_DIRECTORY, 0, MS_UNBINDABLE);
  try {
    const stagedPath = join(STAGING_DIRECTORY, basename(path));
    const source = lstatSync(stagedPath).isDirectory() ? `/proc/self/fd/${stagingDescriptor}` : '/dev/null';
    const descriptor = openSync(stagedPath, O_PATH | constants.O_NOFOLLOW);
    callLibc('mount', source, `/proc/self/fd/${descriptor}`, 0, MS_BIND);
    closeSync(descriptor);
  } finally {
    callLibc('mount', `/proc/self/fd/${stagingDescriptor}`, STAGING_DIRECTORY, 0, MS_BIND);
    setMountAttributes(STAGING_DIRECTORY, MOUNT_ATTRIBUTE.readOnly);
  }
}

function watchEntry(entry: string): FSWatcher[] {
  try {
    return [watch(dirname(entry), (event, name) => event === 'rename' && name === basename(entry) && protectPaths())];
  } catch (error) {
    if (isInaccessible(error)) return [];
    throw error;
  }
}

function maskHiddenPaths(): string[] {
  const targets = resolveTargets(hidden);
  for (const path of targets) applyOnce(applied.mask, path, mountMask);
  return targets;
}

/** Replacing a file from outside the namespace, as editors do, removes its mounts, so this runs after each change. */
function protectPaths(): void {
  maskHiddenPaths();
  const entries = [...new Set([...hidden, ...readOnly].flatMap((path) => tracePath(path).entries))];
  const previousWatchers = watchers;
  watchers = entries.flatMap(watchEntry);
  for (const watcher of previousWatchers) watcher.close();
  // A path may have changed before its watcher started.
  const masked = maskHiddenPaths();
  const readOnlyTargets = resolveTargets(readOnly);
  for (const path of readOnlyTargets) applyOnce(applied.readOnly, path, mountReadOnly);
  const mounted = [...masked, ...readOnlyTargets];
  for (const entry of entries) {
    if (tracePath(dirname(entry)).target !== undefined && !mounted.some((path) => isWithin(entry, path)))
      applyOnce(applied.pin, entry, pinEntry);
  }
}

protectPaths();
process.stdin.on('end', () => process.exit(0)).resume();
process.stdout.write('ready\n');
