import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { Settings } from '@toolgate/config';
import { SKILL_FILE } from '@toolgate/contracts/registry';
import {
  BundleSizeCounter,
  createBundle,
  normalizePath,
  createInvalidSkillError,
  isIgnoredPath,
  type SkillBundle,
  type BundleFile,
  type BundleLimits,
} from './bundle.ts';

/** The directories at or below `directory` that contain a SKILL.md. Subdirectories of a skill are not searched. */
export async function findSkillDirectories(directory: string, visitedPaths = new Set<string>()): Promise<string[]> {
  const realPath = await realpath(directory);
  if (visitedPaths.has(realPath)) return [];
  visitedPaths.add(realPath);
  const names = (await readdir(directory)).sort();
  if (names.some((name) => name.toLowerCase() === SKILL_FILE.toLowerCase())) return [directory];

  const found: string[] = [];
  for (const name of names) {
    // A Kubernetes volume stores its files in `..data` and symlinks to them, so each would be found twice.
    if (isIgnoredPath(name) || name === 'node_modules' || name.startsWith('..')) continue;
    const child = join(directory, name);
    if ((await stat(child).catch(() => undefined))?.isDirectory())
      found.push(...(await findSkillDirectories(child, visitedPaths)));
  }
  return found;
}

export async function readBundleDirectory(directory: string, limits: BundleLimits): Promise<SkillBundle> {
  const root = await realpath(directory);
  const sizeCounter = new BundleSizeCounter(limits);
  const files: BundleFile[] = [];

  async function collectFiles(prefix: string, ancestors: string[]): Promise<void> {
    for (const name of await readdir(join(root, prefix))) {
      if (isIgnoredPath(name) || name.startsWith('..')) continue;
      const path = join(prefix, name);
      const realPath = await realpath(join(root, path));
      if (!realPath.startsWith(root + sep) || ancestors.includes(realPath)) {
        throw createInvalidSkillError(
          `The link "${path}" leaves the skill's directory, or points to one of its own parent directories.`,
        );
      }
      const entry = await stat(realPath);
      if (entry.isDirectory()) await collectFiles(path, [...ancestors, realPath]);
      if (!entry.isFile()) continue;
      sizeCounter.addFile(entry.size);
      files.push({ path: normalizePath(path), content: await readFile(realPath) });
    }
  }

  await collectFiles('', []);
  return createBundle(files);
}

/** Yields the bundle or the load error of each skill under `toolgate.skills.folders`. */
export async function* readSkillDirectories(settings: Settings): AsyncIterable<[folder: string, SkillBundle | Error]> {
  const { skills, limits } = settings.current.toolgate;
  const names = new Set<string>();
  async function readUniqueBundle(directory: string): Promise<SkillBundle> {
    const bundle = await readBundleDirectory(directory, limits);
    if (names.has(bundle.name)) throw createInvalidSkillError(`An earlier directory has a skill named ${bundle.name}.`);
    names.add(bundle.name);
    return bundle;
  }

  for (const root of skills.folders.map((directory) => settings.resolvePath(directory))) {
    const directories = await findSkillDirectories(root).catch((error: Error) => error);
    if (directories instanceof Error) yield [root, directories];
    else
      for (const directory of directories)
        yield [directory, await readUniqueBundle(directory).catch((error: Error) => error)];
  }
}
