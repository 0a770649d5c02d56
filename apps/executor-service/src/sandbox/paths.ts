import { lstatSync, readlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

const MAX_SYMLINKS = 40;

export interface ResolvedPath {
  /** The real path, or undefined when it does not exist. */
  target: string | undefined;
  /** Every directory entry that the lookup reads. Replacing any of them would redirect the path. */
  entries: string[];
}

/** Resolves an absolute path as the kernel does, and records each step. */
export function tracePath(path: string): ResolvedPath {
  const entries: string[] = [];
  const remaining = path.split('/');
  let current = '/';
  for (let symlinkCount = 0; remaining.length > 0;) {
    const entry = join(current, remaining.shift()!);
    if (entry !== '/') entries.push(entry);
    let isSymlink: boolean;
    try {
      isSymlink = lstatSync(entry).isSymbolicLink();
    } catch (error) {
      if (isInaccessible(error)) return { target: undefined, entries };
      throw error;
    }
    if (!isSymlink) {
      current = entry;
      continue;
    }
    if (++symlinkCount > MAX_SYMLINKS) return { target: undefined, entries };
    const destination = readlinkSync(entry);
    if (isAbsolute(destination)) current = '/';
    remaining.unshift(...destination.split('/'));
  }
  return { target: current, entries };
}

export function isInaccessible(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '');
}

export function resolveTargets(paths: readonly string[]): string[] {
  return paths.flatMap((path) => tracePath(path).target ?? []);
}

/** Whether `path` is `directory` or lies below it. */
export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === '/' ? '/' : `${directory}/`);
}
