import { expect, test } from 'vitest';
import { WatchedProcess } from './watched-process.ts';

test('waitForOutput returns the match while the process runs', async () => {
  await using child = new WatchedProcess(process.execPath, ['-e', 'console.log("port 7"); process.stdin.resume()']);
  expect((await child.waitForOutput(/port (\d+)/))[1]).toBe('7');
});

test('waitForOutput fails with the output of a process that exits without printing the pattern', async () => {
  const child = new WatchedProcess(process.execPath, ['-e', 'console.error("no " + "config")']);
  await expect(child.waitForOutput(/listening/)).rejects.toThrow('no config');
});
