import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

interface Installation {
  root: string;
  version: string;
}

/**
 * Finds the nearest package at or above `directory` that is not a workspace. The depth depends on the entry point: this
 * module is in `dist/cli` when bundled into the CLI, and in its own workspace when a service runs from `main.js`.
 */
export function findInstallation(directory: string): Installation {
  const manifestFile = join(directory, 'package.json');
  if (existsSync(manifestFile)) {
    const { name, version } = JSON.parse(readFileSync(manifestFile, 'utf8')) as { name: string; version: string };
    if (!name.startsWith('@toolgate/')) return { root: directory, version };
  }
  if (directory === dirname(directory)) throw new Error("Toolgate's root package.json is missing.");
  return findInstallation(dirname(directory));
}

const installation = findInstallation(import.meta.dirname);

export const ROOT: string = installation.root;
export const VERSION: string = installation.version;
export const EXAMPLE_CONFIG: string = join(ROOT, 'examples/config.yaml');
export const MIGRATIONS: string = join(ROOT, 'prisma/migrations');
