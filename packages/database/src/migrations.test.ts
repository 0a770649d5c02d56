import { hash } from 'node:crypto';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { expect, test } from 'vitest';
import { runMigrations } from './migrations.ts';

test('records each migration atomically, and rejects modified or misnumbered files', async () => {
  await using pglite = await PGlite.create();
  using directory = mkdtempDisposableSync(join(tmpdir(), 'toolgate-migrations-'));
  const writeAndMigrate = (fileName: string, sql: string) => {
    writeFileSync(join(directory.path, fileName), sql);
    return runMigrations(pglite, directory.path);
  };
  const queryRows = async (sql: string) => (await pglite.query(sql)).rows;

  await writeAndMigrate('1_a.sql', 'CREATE TABLE a ()');
  await expect(writeAndMigrate('2_b.sql', 'CREATE TABLE b (); SELECT 1 / 0')).rejects.toThrow(
    '2_b.sql failed and was rolled back: division by zero',
  );
  expect(await queryRows('SELECT id, name, hash FROM migrations ORDER BY id')).toEqual([
    { id: 0, name: 'create-migrations-table', hash: 'e18db593bcde2aca2a408c4d1100f6abba2195df' },
    { id: 1, name: 'a', hash: hash('sha1', '1_a.sqlCREATE TABLE a ()') },
  ]);
  expect(await queryRows(`SELECT 1 FROM pg_locks WHERE locktype = 'advisory'`)).toEqual([]);

  await writeAndMigrate('2_b.sql', 'CREATE TABLE b ()');
  await expect(writeAndMigrate('1_a.sql', 'CREATE TABLE c ()')).rejects.toThrow('1_a.sql was modified');
  await expect(writeAndMigrate('4_d.sql', '')).rejects.toThrow('4_d.sql is not numbered consecutively');
});
