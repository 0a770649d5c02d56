#!/usr/bin/env node
import './require-node.js';
import { existsSync } from 'node:fs';

const entry = new URL('../dist/cli/main.js', import.meta.url);
if (!existsSync(entry)) {
  console.error(
    'Toolgate is not built: run `npm ci --ignore-scripts && npm run build` in a clone, or install a tarball.',
  );
  process.exit(1);
}

// On a large machine Node's semi-space is 64 MB, and a scavenge of it pauses a server for up to 30 ms.
const needsSemiSpaceSize =
  process.argv[2] === 'serve' &&
  !/max.semi.space.size/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`);

// Only a startup option sets it. Windows has no execve, and execve would close a process manager's IPC channel.
if (needsSemiSpaceSize && process.platform !== 'win32' && !process.send) {
  const args = ['--max-semi-space-size=16', ...process.execArgv, ...process.argv.slice(1)];
  process.execve(process.execPath, [process.execPath, ...args], process.env);
}

await import(entry.href);
