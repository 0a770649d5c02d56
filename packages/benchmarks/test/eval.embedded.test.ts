import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MATH_TOOLS, ROOT, createTempDirectory } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';

test('the command scores a set through the running product', async () => {
  const directory = createTempDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const write = (file: string, rows: object[]) =>
    writeFileSync(join(directory, file), rows.map((row) => JSON.stringify(row)).join('\n'));
  write(
    'catalog.jsonl',
    MATH_TOOLS.map((tool) => ({ server: 'math', ...tool })),
  );
  write('queries.jsonl', [
    { id: 'stemmed', query: 'multiplied', relevant: ['math-multiply'] },
    { id: 'plain', query: 'add numbers', relevant: ['math-add'] },
  ]);
  const args = [
    join(ROOT, 'packages/benchmarks/dist/search-quality/main.js'),
    directory,
    '--quick',
    '--rankers',
    'overlap',
    'keyword',
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout.replaceAll(/[ |]+/g, ' ')).toMatch(/overlap.* 2 2 50.0 50.0 50.0 .*keyword.* 2 2 100.0 100.0 100.0/s);
});
