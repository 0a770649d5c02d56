import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTestDatabase, ROOT } from '@toolgate/testkit';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';

const readMigration = (name) => readFileSync(join(ROOT, 'prisma/migrations', name), 'utf8');

test('the migration gives each key that a non-admin created the root of its creator', async () => {
  const client = new Client(await createTestDatabase());
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(readMigration('2_keys.sql'));
  await client.query(`
    INSERT INTO users (id, role, blocked, metadata, created_at, updated_at)
    VALUES ('admin', 'proxy_admin', false, '{}', now(), now());
    INSERT INTO keys (id, token, name, user_id, keyring, parent_id, acts_as_user, blocked, access, metadata,
      model_settings, created_at, updated_at)
    SELECT id, id, id, user_id, keyring, parent_id, true, false, '{}', '{}', '{}', to_timestamp(created), now()
    FROM (VALUES
      ('service', NULL, 'a', NULL, 1), ('by-service', NULL, 'b', 'service', 2),
      ('personal', 'ann', 'c', NULL, 3), ('by-personal', 'ann', 'c', NULL, 4),
      ('by-token', 'ann', 'signed-in', NULL, 5),
      ('admin', 'admin', 'd', NULL, 6), ('by-admin', 'admin', 'd', NULL, 7)
    ) AS fixture(id, user_id, keyring, parent_id, created)`);

  await client.query(readMigration('10_key_lineage.sql'));

  const { rows } = await client.query(
    `SELECT id, lineage::json->>'rootId' AS root FROM keys WHERE lineage IS NOT NULL`,
  );
  expect(Object.fromEntries(rows.map(({ id, root }) => [id, root]))).toEqual({
    'by-service': 'service',
    'by-personal': 'personal',
    'by-token': hash('sha256', 'signed in as ann'),
  });
});
