import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Api, ROOT, WatchedProcess } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { expectQuickStart } from './quick-start.ts';
import { copySource, runCommand, useTempDirectory, USER_ENV } from './shell.ts';

const directory = useTempDirectory();
const INSTALL = ['install', '--prefer-offline', '--loglevel=error'];

async function startServer(cwd, command) {
  const server = new WatchedProcess(join(cwd, command), ['serve', '--port', '0'], { cwd, env: USER_ENV });
  onTestFinished(() => server.stop());
  const [, url] = await server.waitForOutput(/is listening on (\S+)\n/);
  const [, masterKey] = await server.waitForOutput(/Master key: (\S+) /);
  return new Api(url, masterKey);
}

test('the packed tarball installs with no scripts, and serves', async () => {
  const tarball = (
    await runCommand('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', directory])
  ).trim();
  const prefix = join(directory, 'global');
  await runCommand('npm', [...INSTALL, '--global', '--prefix', prefix, '--ignore-scripts', `./${tarball}`], {
    cwd: directory,
  });
  await expectQuickStart(await startServer(prefix, 'bin/toolgate'));
  expect(existsSync(join(prefix, 'lib/node_modules/toolgate/apps'))).toBe(false);
});

test('a git URL installs into a project, and serves', async () => {
  const [repository, project] = [join(directory, 'repository'), join(directory, 'project')];
  await copySource(repository);
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '--all'], [...author, 'commit', '-m', 'Source']]) {
    await runCommand('git', args, { cwd: repository });
  }
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  const env = { ONNXRUNTIME_NODE_INSTALL: 'skip' };
  await runCommand('npm', [...INSTALL, `git+${pathToFileURL(repository).href}`], { cwd: project, env });
  await expectQuickStart(await startServer(project, 'node_modules/.bin/toolgate'));
  expect(globSync('node_modules/onnxruntime-node/bin/**/*cuda*', { cwd: project })).toEqual([]);
});

// To build from a git URL, npm first installs our development packages in a clone, with their scripts.
test("every dependency's install script is denied", () => {
  const [manifest, lock] = ['package.json', 'package-lock.json'].map((file) =>
    JSON.parse(readFileSync(join(ROOT, file), 'utf8')),
  );
  const withScripts = Object.entries(lock.packages).filter(([path, { hasInstallScript }]) => path && hasInstallScript);
  expect(manifest.allowScripts).toEqual(
    Object.fromEntries(withScripts.map(([path]) => [path.split('node_modules/').at(-1), false])),
  );
});
