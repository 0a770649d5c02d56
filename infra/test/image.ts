import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { ROOT } from '@toolgate/testkit';
import { copySource, runCommand, USER_ENV } from './shell.ts';

/** Stands in for the Node of the base image. */
export const IMAGE_PATH = dirname(process.execPath) + delimiter + USER_ENV.PATH;

/**
 * Executes the Dockerfile with a directory as each stage's file system, and returns the stages by name. It skips what
 * needs a container engine: base images and users, and Debian packages, which it only lists in `debianPackages`.
 */
export async function buildStages(directory) {
  const context = join(directory, 'context');
  await copySource(context);
  const lines = readFileSync(join(ROOT, 'Dockerfile'), 'utf8').replaceAll('\\\n', '').split('\n');
  const stages = new Map();
  let stage;
  for (const [instruction, ...words] of lines.map((line) => line.split(/ +/))) {
    if (instruction === 'FROM') {
      const [baseName, , name] = words;
      const { root: baseRoot, workdir = '/', env, debianPackages = [] } = stages.get(baseName) ?? {};
      stage = { root: join(directory, name), workdir, env: { ...env }, debianPackages };
      // Hard links suffice, because no stage modifies a file that it inherits.
      if (baseRoot) await runCommand('cp', ['-al', baseRoot, stage.root]);
      stages.set(name, stage);
    } else if (instruction === 'WORKDIR') {
      stage.workdir = words[0];
      mkdirSync(join(stage.root, stage.workdir), { recursive: true });
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--from=') ? stages.get(words.shift().slice('--from='.length))?.root : context;
      const target = words.pop();
      for (const source of from ? words : []) {
        const to = join(stage.root, stage.workdir, target, target.endsWith('/') ? basename(source) : '');
        cpSync(join(from, source), to, { recursive: true, verbatimSymlinks: true });
      }
    } else if (instruction === 'RUN' && words[0] === 'apt-get') {
      const [, packages] = /--no-install-recommends (.+?) &&/.exec(words.join(' '));
      stage.debianPackages = [...stage.debianPackages, ...packages.split(' ')];
    } else if (instruction === 'RUN') {
      const env = { PATH: IMAGE_PATH, npm_config_prefer_offline: 'true' };
      await runCommand('sh', ['-c', words.join(' ')], { cwd: join(stage.root, stage.workdir), env });
    } else if (instruction === 'ENV') {
      Object.assign(stage.env, Object.fromEntries(words.map((word) => word.split('='))));
    } else if (instruction === 'ENTRYPOINT') {
      stage.entrypoint = JSON.parse(words.join(' '));
    }
  }
  return stages;
}
