import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { createTestDatabase, runToolgate, createTempDirectory, startToolgate } from '@toolgate/testkit';
import { Client } from 'pg';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { assertSample, startSampleUpstream, storeSample } from './sample.ts';

const directory = createTempDirectory();
const backup = join(directory, 'embedded.backup');
const upstream = await startSampleUpstream();
const source = await startToolgate({ mode: 'embedded' });
await storeSample(source, upstream);
const env = { ...source.env, DATABASE_URL: await createTestDatabase() };
afterAll(async () => {
  await source.stop();
  await upstream.close();
  rmSync(directory, { recursive: true });
});

/** Every row, except the change numbers that an import advances. */
function readBackupRows(file) {
  const [, ...pages] = String(gunzipSync(readFileSync(file)))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  return pages
    .filter(({ table }) => table !== 'change_feeds')
    .flatMap(({ table, rows }) => rows.map((row) => JSON.stringify([table, row])))
    .sort((a, b) => a.localeCompare(b));
}

async function runFailingCommand(args, environment = env) {
  const { code, output } = await runToolgate(args, environment);
  expect(code).toBe(1);
  return output;
}

test('a data directory is exported once its server has stopped, with its secret in a separate file', async () => {
  const args = ['export', backup, '--data-dir', source.dataDir];
  expect(await runFailingCommand(args, source.env)).toContain('Another Toolgate process is using the data directory');
  await source.members[0].process.stop();
  expect((await runToolgate(args, source.env)).output).toMatch(/^Exported \d+ rows/);

  const { TOOLGATE_SECRET } = parseEnv(readFileSync(`${backup}.secrets`, 'utf8'));
  expect(await runFailingCommand(['import', backup])).toContain('encrypted with a secret that this install lacks');
  env.TOOLGATE_SECRET = TOOLGATE_SECRET;
  expect([backup, `${backup}.secrets`].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  for (const secret of [TOOLGATE_SECRET, 'sample-upstream-token', 'sk-sample-key-0123456789']) {
    expect(readBackupRows(backup).join()).not.toContain(secret);
  }
});

test("the backup imports into Postgres with every row, and another program's table is unchanged", async () => {
  const client = new Client(env.DATABASE_URL);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query('CREATE TABLE other_program AS SELECT 1 AS id');
  expect((await runToolgate(['import', backup], env)).output).toMatch(/^Imported \d+ rows/);

  expect(await runFailingCommand(['import', backup])).toContain('already holds data');
  writeFileSync(join(directory, 'cut.backup'), readFileSync(backup).subarray(0, -4));
  expect(await runFailingCommand(['import', '--replace', join(directory, 'cut.backup')])).toContain(
    'not a complete Toolgate backup',
  );

  await runToolgate(['export', join(directory, 'postgres.backup')], env);
  expect(readBackupRows(join(directory, 'postgres.backup'))).toEqual(readBackupRows(backup));
  expect((await client.query('SELECT id FROM other_program')).rows).toEqual([{ id: 1 }]);
});

test('a cluster serves the imported data, encrypted credentials included', async () => {
  const cluster = await startToolgate({ databaseUrl: env.DATABASE_URL, env: { TOOLGATE_SECRET: env.TOOLGATE_SECRET } });
  onTestFinished(() => cluster.stop());
  await expect(assertSample(cluster, upstream)).resolves.toBeUndefined();
});
