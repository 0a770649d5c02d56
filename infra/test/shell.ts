import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT, createTempDirectory } from '@toolgate/testkit';
import { afterAll } from 'vitest';

/** A user's environment: without what npm, vitest and this checkout add to it. */
export const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_|INIT_CWD|NODE_ENV|TOOLGATE_|LITELLM_|NATS_|DATABASE_)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((directory) => !directory.includes('node_modules'))
    .join(delimiter),
};

/** Resolves to the standard output, and rejects with all output. */
export async function runCommand(program, args, { env, ...options } = {}) {
  const settings = { cwd: ROOT, maxBuffer: Infinity, env: { ...USER_ENV, ...env }, ...options };
  const { stdout } = await promisify(execFile)(program, args, settings).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A directory outside the checkout, for the tests of one file. */
export function useTempDirectory() {
  const directory = createTempDirectory();
  afterAll(() => rm(directory, { recursive: true }));
  return directory;
}

/** Copies the source as it is now, without anything that git ignores. */
export async function copySource(target) {
  const files = (await runCommand('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(target, file));
}
