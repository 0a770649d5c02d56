import { cpSync, createReadStream, createWriteStream, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '@toolgate/database';
import { EncryptionService } from '@toolgate/encryption';
import { createTestDatabase, ROOT, createTempDirectory } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { exportBackup, importBackup } from '../../src/commands/backup/archive/index.ts';

const directory = createTempDirectory();
afterAll(() => rmSync(directory, { recursive: true }));

/** A release with the current migrations, followed by `added`. */
function createRelease(version, ...added) {
  const migrations = join(directory, version);
  cpSync(join(ROOT, 'prisma/migrations'), migrations, { recursive: true });
  for (const [index, sql] of added.entries()) {
    writeFileSync(join(migrations, `${readdirSync(migrations).length + 1}_later${index}.sql`), sql);
  }
  return { release: version, migrations, encryption: new EncryptionService('secret') };
}

const ADD = `CREATE TABLE "notes" (id serial PRIMARY KEY, parent int REFERENCES notes, body text, ratio real, at vector)`;
const BREAK = `ALTER TABLE notes RENAME body TO text; UPDATE compatibility SET oldest_release = '9.10.0'`;
const [first, additive, breaking] = [
  createRelease('9.1.0'),
  createRelease('9.9.0', ADD),
  createRelease('9.10.0', ADD, BREAK),
];

async function runQuery({ migrations, release }, url, sql = 'SELECT 1 AS one') {
  const database = await openDatabase({ url }, migrations, release);
  return database.$queryRawUnsafe(sql).finally(() => database.$disconnect());
}

test('replicas that start together apply each migration once', async () => {
  const url = await createTestDatabase();
  const feeds = await Promise.all(
    Array.from({ length: 6 }, () => runQuery(first, url, 'SELECT name FROM change_feeds')),
  );
  expect(feeds.map((rows) => rows.length)).toEqual([3, 3, 3, 3, 3, 3]);
});

test('an older release runs beside a migration that only adds, and is rejected after one that breaks it', async () => {
  const url = await createTestDatabase();
  await runQuery(additive, url);
  expect(await runQuery(first, url)).toEqual([{ one: 1 }]);
  await runQuery(breaking, url);
  await expect(runQuery(additive, url)).rejects.toThrow('needs Toolgate 9.10.0 or later, and this is 9.9.0');
});

test('a later release exports without migrating, and migrates an older backup on import', async () => {
  const [from, to, file] = [await createTestDatabase(), await createTestDatabase(), join(directory, 'old.backup')];
  // More than a page, and each row points at one that comes after it.
  const rows = `SELECT nullif(n + 1, 6001), 'note ' || n, 1.0 / n, ARRAY[1.0 / n, 2]::vector FROM generate_series(1, 6000) n`;
  await runQuery(additive, from, `INSERT INTO notes (parent, body, ratio, at) ${rows}`);
  await exportBackup({ ...breaking, location: { url: from } }, createWriteStream(file));

  await expect(importBackup({ ...first, location: { url: to } }, createReadStream(file))).rejects.toThrow(
    'Upgrade first',
  );
  await importBackup({ ...breaking, location: { url: to } }, createReadStream(file));
  const createDigestQuery = (column) =>
    `SELECT md5(string_agg((id, parent, ${column}, ratio, at)::text, '' ORDER BY id)) FROM notes`;
  expect(await runQuery(breaking, to, createDigestQuery('text'))).toEqual(
    await runQuery(additive, from, createDigestQuery('body')),
  );
  expect(await runQuery(breaking, to, 'INSERT INTO notes DEFAULT VALUES RETURNING id')).toEqual([{ id: 6001 }]);
  await expect(runQuery(breaking, to, 'INSERT INTO notes (parent) VALUES (0)')).rejects.toThrow(/foreign key/i);
});
