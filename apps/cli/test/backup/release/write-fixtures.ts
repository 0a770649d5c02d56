// Usage: node apps/cli/test/backup/release/write-fixtures.ts RELEASE_DIRECTORY NAME
// Runs the built release in RELEASE_DIRECTORY, and saves its data directory, Postgres database and backup.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import { Api, findProgram, startPostgres, WatchedProcess } from '@toolgate/testkit';
import { startMockServices } from './mock-services.ts';
import { CONFIG, countBackupRows, POSTGRES_SECRET, writeRecords } from './records.ts';

const [releaseDirectory, name] = process.argv.slice(2);
assert.ok(releaseDirectory && name, 'Pass RELEASE_DIRECTORY and NAME.');
const outputDirectory = join(import.meta.dirname, 'fixtures', name);
const temporary = mkdtempDisposableSync(join(tmpdir(), 'toolgate-'));
const configFile = join(temporary.path, 'config.json');
const masterKey = 'sk-test-master-key';

async function writeInstall(env, locationArguments, backupFile) {
  const spawnRelease = (...args) =>
    new WatchedProcess(
      process.execPath,
      [resolve(releaseDirectory, 'bin/toolgate.js'), ...args, ...locationArguments],
      {
        env: { HOME: temporary.path, LITELLM_MASTER_KEY: masterKey, ...env },
      },
    );
  const services = await startMockServices();
  const server = spawnRelease('serve', '--config', configFile, '--port', '0');
  let keys;
  try {
    const gateway = new Api((await server.waitForOutput(/is listening on (\S+)\n/))[1], masterKey);
    while ((await gateway.get('/health/readiness')).status !== 200) await sleep(100);
    keys = await writeRecords(gateway, services);
  } finally {
    await server.stop();
    await services.close();
  }
  const exporter = spawnRelease('export', backupFile);
  assert.equal(await exporter.exited, 0, exporter.output);
  return { ...keys, rowCounts: countBackupRows(backupFile) };
}

function assertNoLocalPaths(content: Buffer): Buffer {
  for (const path of [temporary.path, resolve(releaseDirectory)])
    assert.ok(!content.includes(path), `A fixture contains ${path}.`);
  return content;
}

mkdirSync(outputDirectory, { recursive: true });
writeFileSync(configFile, JSON.stringify(CONFIG));
const postgres = await startPostgres();
try {
  const dataDirectory = join(temporary.path, 'data');
  const embedded = await writeInstall({}, ['--data-dir', dataDirectory], join(outputDirectory, 'backup.gz'));
  const archive = execFileSync('tar', ['-c', '--owner=0', '--group=0', '--numeric-owner', '-C', dataDirectory, '.'], {
    maxBuffer: Infinity,
  });
  const params = {
    [constants.ZSTD_c_compressionLevel]: 15,
    [constants.ZSTD_c_windowLog]: 26,
    [constants.ZSTD_c_enableLongDistanceMatching]: 1,
  };
  writeFileSync(
    join(outputDirectory, 'data-directory.tar.zst'),
    zstdCompressSync(assertNoLocalPaths(archive), { params }),
  );

  const env = { DATABASE_URL: postgres.url, TOOLGATE_SECRET: POSTGRES_SECRET };
  const cluster = await writeInstall(env, [], join(temporary.path, 'postgres.backup'));
  const pgDump = findProgram('pg_dump', process.env.TOOLGATE_POSTGRES_BIN, 'Install Postgres.');
  const dump = assertNoLocalPaths(execFileSync(pgDump, ['--inserts', '--no-owner', '--no-privileges', postgres.url]));
  // These two commands are psql's own, and the test loads the dump through the driver.
  writeFileSync(
    join(outputDirectory, 'postgres.sql.gz'),
    gzipSync(String(dump).replaceAll(/^\\(un)?restrict .*\n/gm, '')),
  );
  writeFileSync(
    join(outputDirectory, 'manifest.json'),
    `${JSON.stringify({ embedded, postgres: cluster }, null, 2)}\n`,
  );
} finally {
  await postgres.remove();
  temporary.remove();
}
