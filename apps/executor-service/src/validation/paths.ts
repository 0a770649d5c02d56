import { lstat, realpath } from 'node:fs/promises';
import { dirname, posix, resolve } from 'node:path';

const MAX_PATH_LENGTH = 4_096;
const ABSOLUTE_PATH = /^(?:\/|[A-Za-z]:\/)/;

function isInside(path: string, directory: string): boolean {
  const [inner, outer] = [path, directory].map((text) => posix.normalize(`${text.replaceAll('\\', '/')}/`)) as [
    string,
    string,
  ];
  return ABSOLUTE_PATH.test(inner) && inner.startsWith(outer);
}

/**
 * Returns the real path of the nearest existing ancestor of `path`. Undefined for a dangling symlink, which a write
 * would follow.
 */
async function resolveExistingAncestor(path: string): Promise<string | undefined> {
  const realPath = await realpath(path).catch(() => undefined);
  if (realPath !== undefined || dirname(path) === path) return realPath;
  const exists = await lstat(path).catch(() => undefined);
  return exists ? undefined : resolveExistingAncestor(dirname(path));
}

/**
 * Whether `path` is inside `directory` under every interpretation: with or without backslash separators and
 * percent-decoding. A relative path is rejected, because its base directory is unknown. Symlinks are resolved if
 * `isLocal` is set.
 */
export async function isPathConfined(
  path: string,
  directory: string,
  { isLocal }: { isLocal: boolean },
): Promise<boolean> {
  if (path.length > MAX_PATH_LENGTH || path.includes('\0')) return false;
  const decoded = path.replace(/%(2e|2f|5c)/gi, decodeURIComponent);
  const interpretations = [path, decoded, ...(directory.startsWith('/') ? [path.replaceAll('\\', '_')] : [])];
  if (!interpretations.every((interpretation) => isInside(interpretation, directory))) return false;
  if (!isLocal) return true;
  // The kernel resolves a symlink before a following `..`, but a server that normalizes the path first does not.
  const [realDirectory, ...realPaths] = await Promise.all(
    [directory, path, resolve(path)].map(resolveExistingAncestor),
  );
  return (
    realDirectory !== undefined &&
    realPaths.every((realPath) => realPath !== undefined && isInside(realPath, realDirectory))
  );
}
