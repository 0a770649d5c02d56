import { join } from 'node:path';
import { createTestDatabase, ROOT } from '@toolgate/testkit';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../src/index.ts';

test('a database whose pgvector is older than 0.7 is rejected with update instructions', async () => {
  const url = await createTestDatabase();
  const admin = await new Client(url).connect();
  onTestFinished(() => admin.end());
  await admin.query('CREATE EXTENSION vector');
  const openAs = async (version: string) => {
    await admin.query(`UPDATE pg_extension SET extversion = $1 WHERE extname = 'vector'`, [version]);
    await (await openDatabase({ url }, join(ROOT, 'prisma/migrations'), '0.1.0')).$disconnect();
  };
  await expect(openAs('0.6.2')).rejects.toThrow(/0\.7 or later\. It has 0\.6\.2.*ALTER EXTENSION vector UPDATE/);
  for (const version of ['0.7.0', '0.10.1', '1.0.0']) await openAs(version);
});
