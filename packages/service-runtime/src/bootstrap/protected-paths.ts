import { mkdirSync } from 'node:fs';
import { delimiter, resolve, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { getModelCacheDirectory, type ProtectedPaths, type Settings } from '@toolgate/config';
import { ROOT } from '../command-line/installation.ts';
import type { ServeOptions } from '../command-line/options.ts';

/** The files that Node itself loaded variables from. */
export function listEnvFiles(): string[] {
  const option = { type: 'string', multiple: true } as const;
  const options = { 'env-file': option, 'env-file-if-exists': option };
  const { values } = parseArgs({ args: process.execArgv, options, strict: false });
  return Object.keys(options).flatMap((name) => [values[name] ?? []].flat().map(String));
}

export function listProtectedPaths(settings: Settings, { dataDir, only }: ServeOptions): ProtectedPaths {
  const { embeddings, upstreams } = settings.current.toolgate;
  const modelCache = getModelCacheDirectory(settings);
  if (!only && embeddings.model !== 'none') {
    try {
      // If it did not exist, a stdio server could create it and store a malicious model there.
      mkdirSync(modelCache, { recursive: true });
    } catch {
      // A stdio server cannot create it either, and the download reports the cause.
    }
  }
  const extraPaths = process.env.TOOLGATE_PROTECTED_PATHS?.split(delimiter).filter(Boolean) ?? [];
  const modelDirectory = /^[./]/.test(embeddings.model) ? embeddings.model : undefined;
  const trustedPaths = [modelDirectory, upstreams.ca_file].filter((path) => path !== undefined);
  // npm hoists the dependencies of a local install out of the package's directory.
  const hoistedRoot = ROOT.split(`${sep}node_modules${sep}`)[0]!;
  const installation = hoistedRoot === ROOT ? ROOT : resolve(hoistedRoot, 'node_modules');
  return {
    hidden: [settings.file, dataDir, ...listEnvFiles(), ...extraPaths].map((path) => resolve(path)),
    readOnly: [installation, process.execPath, modelCache, ...trustedPaths.map((path) => settings.resolvePath(path))],
  };
}
