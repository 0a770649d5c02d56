import { closeSync, fsyncSync, openSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PGlite, type Extension } from '@electric-sql/pglite';

/** Emscripten's errno for an I/O error. When fsync returns it, Postgres panics and recovers from the WAL. */
const EIO = 29;
const CAN_SYNC_DIRECTORIES = process.platform !== 'win32';

interface EmscriptenFileSystem {
  FS: { isDir(mode: number): boolean };
  NODEFS: { stream_ops: { fsync?(stream: { nfd: number; node: { mode: number } }): number } };
}

/** `-F` disables fsync, and Emscripten ignores `fdatasync`, the default `wal_sync_method`. */
export const DURABLE_START_PARAMS = [
  ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
  '-c',
  'wal_sync_method=fsync',
];

/** Some file systems cannot fsync a directory. Postgres ignores the same two error codes. */
function syncDescriptor(descriptor: number, isDirectory: boolean): void {
  try {
    fsyncSync(descriptor);
  } catch (error) {
    if (!isDirectory || !['EINVAL', 'EBADF'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

function addFsync({ FS, NODEFS }: EmscriptenFileSystem): void {
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    try {
      const isDirectory = FS.isDir(node.mode);
      if (CAN_SYNC_DIRECTORIES || !isDirectory) syncDescriptor(nfd, isDirectory);
      return 0;
    } catch {
      return EIO;
    }
  };
}

/** Emscripten delegates `fsync` to the mounted file system, and PGlite's NODEFS does not implement it. */
export const fsyncExtension: Extension = {
  name: 'fsync',
  setup: async (_pglite, options) => ({
    emscriptenOpts: { ...options, preRun: [...(options.preRun ?? []), addFsync] },
  }),
};

/** PGlite writes a new database without syncing it. */
export function syncDirectoryTree(directory: string): void {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const getPath = ({ parentPath, name }: (typeof entries)[number]): string => join(parentPath, name);
  const directories = [...entries.filter((entry) => entry.isDirectory()).map(getPath), directory, dirname(directory)];
  for (const path of files.map(getPath)) syncPath(path, false);
  if (CAN_SYNC_DIRECTORIES) for (const path of directories) syncPath(path, true);
}

function syncPath(path: string, isDirectory: boolean): void {
  const descriptor = openSync(path, isDirectory ? 'r' : 'r+');
  try {
    syncDescriptor(descriptor, isDirectory);
  } finally {
    closeSync(descriptor);
  }
}
