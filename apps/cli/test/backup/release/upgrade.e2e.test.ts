import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { createTestDatabase, MATH_TOOLS, runToolgate, Toolgate } from '@toolgate/testkit';
import { Client } from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startMockServices } from './mock-services.ts';
import { assertRecords, CONFIG, countBackupRows, POSTGRES_SECRET } from './records.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');
const TIMEOUT_MS = 300_000;
const isCluster = process.env.TOOLGATE_TEST_MODE === 'cluster';

async function createGateway(secret) {
  const databaseUrl = isCluster ? await createTestDatabase() : undefined;
  const env = databaseUrl ? { DATABASE_URL: databaseUrl, TOOLGATE_SECRET: secret } : undefined;
  const gateway = new Toolgate({ config: CONFIG, databaseUrl, env });
  onTestFinished(() => gateway.stop());
  return gateway;
}

async function runCommand(gateway, ...args) {
  const { code, output } = await runToolgate(
    [...args, ...(isCluster ? [] : ['--data-dir', gateway.dataDir])],
    gateway.env,
  );
  expect({ code, output }).toEqual({ code: 0, output });
}

/** Migrates what `gateway` stores, and lists the tables that have fewer rows than the release wrote. */
async function listTablesWithLostRows(gateway, { rowCounts }) {
  const file = join(gateway.directory, 'migrated.backup');
  await runCommand(gateway, 'migrate');
  await runCommand(gateway, 'export', file);
  const migratedCounts = countBackupRows(file);
  return Object.keys(rowCounts).filter((table) => (migratedCounts[table] ?? 0) < rowCounts[table]);
}

async function startAndAssertRecords(gateway, keys) {
  const services = await startMockServices();
  onTestFinished(() => services.close());
  services.upstreams.servers.pinned = [...MATH_TOOLS, { name: 'unapproved' }];
  await gateway.start();
  await assertRecords(gateway, services, keys);
}

describe.each(readdirSync(FIXTURES))('release %s', (release) => {
  const readFixture = (name) => readFileSync(join(FIXTURES, release, name));
  const manifest = JSON.parse(String(readFixture('manifest.json')));

  test.runIf(!isCluster)('its data directory opens whole', { timeout: TIMEOUT_MS }, async () => {
    const gateway = await createGateway(undefined);
    mkdirSync(gateway.dataDir);
    execFileSync('tar', ['-xf', '-', '-C', gateway.dataDir], {
      input: zstdDecompressSync(readFixture('data-directory.tar.zst')),
    });
    expect(await listTablesWithLostRows(gateway, manifest.embedded)).toEqual([]);
    await startAndAssertRecords(gateway, manifest.embedded);
  });

  test.runIf(isCluster)('its Postgres database opens whole', { timeout: TIMEOUT_MS }, async () => {
    const gateway = await createGateway(POSTGRES_SECRET);
    const client = new Client(gateway.env.DATABASE_URL);
    await client.connect();
    await client.query(String(gunzipSync(readFixture('postgres.sql.gz')))).finally(() => client.end());
    expect(await listTablesWithLostRows(gateway, manifest.postgres)).toEqual([]);
    await startAndAssertRecords(gateway, manifest.postgres);
  });

  test('its backup imports whole', { timeout: TIMEOUT_MS }, async () => {
    const gateway = await createGateway(parseEnv(String(readFixture('backup.gz.secrets'))).TOOLGATE_SECRET);
    await runCommand(gateway, 'import', join(FIXTURES, release, 'backup.gz'));
    expect(await listTablesWithLostRows(gateway, manifest.embedded)).toEqual([]);
    await startAndAssertRecords(gateway, manifest.embedded);
  });
});
