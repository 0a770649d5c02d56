import { posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { ToolgateError } from '@toolgate/contracts';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from '@zip.js/zip.js/index-native.js';
import {
  BundleSizeCounter,
  normalizePath,
  createInvalidSkillError,
  isIgnoredPath,
  MAX_PATH_BYTES,
  type BundleFile,
  type BundleLimits,
} from './bundle.ts';

/**
 * Zip entries allowed per `skill_files`. Directories and ignored files do not count as files, but take time to read.
 */
export const ENTRIES_PER_FILE = 8;

export function isZip(content: Uint8Array): boolean {
  return content[0] === 0x50 && content[1] === 0x4b && (content[2] === 3 || content[2] === 5);
}

async function readEntries(
  archive: Uint8Array,
  limits: BundleLimits,
  sizeCounter: BundleSizeCounter,
): Promise<ZipEntry[]> {
  // zip.js aborts an entry that exceeds its declared size, so that size can be counted before decompression.
  const reader = new ZipReader(new Uint8ArrayReader(archive), { useWebWorkers: false, checkCrc32: true });
  const entries: ZipEntry[] = [];
  let remainingEntryCount = limits.skill_files * ENTRIES_PER_FILE;
  for await (const entry of reader.getEntriesGenerator({ filenameValidation: 'tolerant' })) {
    if (--remainingEntryCount < 0) {
      throw new ToolgateError(
        'too_large',
        `The zip has far more entries than the ${limits.skill_files} files of a skill (toolgate.limits.skill_files).`,
      );
    }
    // The reader does no I/O, so awaiting it does not yield to the event loop.
    await yieldToEventLoop();
    const path = normalizePath(entry.filename);
    if (entry.directory || entry.filename.endsWith('\\') || isIgnoredPath(path)) continue;
    sizeCounter.addFile(entry.uncompressedSize);
    entries.push({ path, content: new Uint8Array(await entry.arrayBuffer()), isLink: entry.symlink });
  }
  return entries;
}

interface ZipEntry extends BundleFile {
  isLink: boolean;
}

/** Extracts the files of `archive`. A symlink to another file in it is replaced by a copy of that file. */
export async function extractZip(archive: Uint8Array, limits: BundleLimits): Promise<BundleFile[]> {
  const sizeCounter = new BundleSizeCounter(limits);
  const entries = await readEntries(archive, limits, sizeCounter).catch((error: Error) => {
    throw error instanceof ToolgateError
      ? error
      : createInvalidSkillError(`The zip cannot be read: ${error.message}.`, error);
  });
  const resolvedSizeCounter = new BundleSizeCounter(limits);
  return entries.map(({ path, content, isLink }) => {
    const linkTarget = isLink ? Buffer.from(content.subarray(0, 2 * MAX_PATH_BYTES)).toString() : '';
    const target = posix.isAbsolute(linkTarget) ? linkTarget : posix.join(posix.dirname(path), linkTarget);
    const file = isLink ? entries.find((entry) => entry.path === target && !entry.isLink) : { content };
    if (!file)
      throw createInvalidSkillError(`The link "${path}" leaves the skill's directory, or points to no file in it.`);
    resolvedSizeCounter.addFile(file.content.length);
    return { path, content: file.content };
  });
}

export async function createZip(files: BundleFile[]): Promise<Uint8Array<ArrayBuffer>> {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const { path, content } of files) await writer.add(path, new Uint8ArrayReader(content));
  return writer.close();
}
