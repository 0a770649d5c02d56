// Installs and builds a clone. It runs before any package is installed, so it imports only built-in modules.
import './require-node.js';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

// During `npm install --global`, these variables would redirect the nested install to the global directory.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|location|install_links)$/i.test(name)),
);

function runNpm(...args) {
  const { status } = spawnSync('npm', args, { cwd: root, env, stdio: 'inherit', shell: process.platform === 'win32' });
  if (status !== 0) process.exit(status ?? 1);
}

function readLockedPackages(file) {
  return existsSync(join(root, file)) ? JSON.parse(readFileSync(join(root, file), 'utf8')).packages : {};
}

/** Optional packages may be absent, since most of them are built for another platform. */
function isInstallCurrent() {
  const locked = readLockedPackages('package-lock.json');
  const installed = readLockedPackages('node_modules/.package-lock.json');
  return (
    Object.entries(installed).every(([path, { version }]) => locked[path] && locked[path].version === version) &&
    Object.entries(locked).every(([path, { optional }]) => path === '' || optional || path in installed)
  );
}

if (!isInstallCurrent()) runNpm('ci', '--ignore-scripts', '--include=dev', '--loglevel=error');
runNpm('run', '--silent', 'build');
