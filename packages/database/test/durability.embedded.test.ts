import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory, startToolgate } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';

/** A preload script that logs the path of each synced file. Like some mounts, it rejects fsync on a directory. */
const createFsyncSpy = (log) => `
  const fs = require('node:fs');
  const { fsyncSync } = fs;
  fs.fsyncSync = (fd) => {
    if (fs.fstatSync(fd).isDirectory()) throw Object.assign(new Error('Invalid argument'), { code: 'EINVAL' });
    fsyncSync(fd);
    fs.appendFileSync(${JSON.stringify(log)}, fs.readlinkSync('/proc/self/fd/' + fd) + '\\n');
  };
  require('node:module').syncBuiltinESMExports();`;

test.runIf(process.platform === 'linux')('a revocation is on the disk before it is acknowledged', async () => {
  const directory = realpathSync(createTempDirectory());
  const [log, preload] = [join(directory, 'synced'), join(directory, 'spy.cjs')];
  writeFileSync(log, '');
  writeFileSync(preload, createFsyncSpy(log));
  const gateway = await startToolgate({ env: { NODE_OPTIONS: `--require ${preload}` } });
  onTestFinished(async () => {
    await gateway.stop();
    rmSync(directory, { recursive: true });
  });
  const countWalSyncs = () => readFileSync(log, 'utf8').match(/\/pg_wal\/\w{24}$/gm)?.length ?? 0;
  for (const route of ['/key/block', '/key/regenerate', '/key/delete']) {
    const { key } = (await gateway.post('/key/generate', {})).body;
    const before = countWalSyncs();
    expect((await gateway.post(route, route === '/key/delete' ? { keys: [key] } : { key })).status).toBe(200);
    expect(countWalSyncs()).toBeGreaterThan(before);
  }
  // A restart runs a checkpoint, which syncs directories.
  await gateway.restart();
  expect((await gateway.get('/key/list')).status).toBe(200);
});
