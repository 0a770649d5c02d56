import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTestDatabase, ROOT } from '@toolgate/testkit';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../src/index.ts';

const MIGRATIONS = join(ROOT, 'prisma/migrations');

test('a user who may not create pg_trgm still migrates, and an administrator can add the indexes later', async () => {
  const url = new URL(await createTestDatabase());
  const admin = new Client(url.href);
  await admin.connect();
  onTestFinished(() => admin.end());
  url.username = url.password = `limited_${randomBytes(6).toString('hex')}`;
  // The event trigger simulates the extension allowlist of a managed Postgres service.
  await admin.query(`
    CREATE EXTENSION vector;
    CREATE ROLE ${url.username} LOGIN PASSWORD '${url.password}';
    GRANT CREATE ON DATABASE ${url.pathname.slice(1)} TO ${url.username};
    GRANT CREATE ON SCHEMA public TO ${url.username};
    CREATE FUNCTION deny_extension() RETURNS event_trigger LANGUAGE plpgsql AS
      $$ BEGIN IF current_query() LIKE '%pg_trgm%' THEN RAISE insufficient_privilege; END IF; END $$;
    CREATE EVENT TRIGGER allow_list ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION deny_extension()`);
  const countIndexes = async () =>
    (await admin.query(`SELECT FROM pg_indexes WHERE indexname LIKE '%trigram%'`)).rowCount;

  await (await openDatabase({ url: url.href }, MIGRATIONS, '0.1.0')).$disconnect();
  expect(await countIndexes()).toBe(0);

  await admin.query(
    'DROP EVENT TRIGGER allow_list; CREATE SCHEMA extensions; CREATE EXTENSION pg_trgm SCHEMA extensions',
  );
  await admin.query(readFileSync(join(MIGRATIONS, '8_trigram_indexes.sql'), 'utf8'));
  expect(await countIndexes()).toBe(2);
});
