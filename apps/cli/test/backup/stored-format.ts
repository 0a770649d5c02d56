import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '@toolgate/testkit';

export const FIXTURES = join(import.meta.dirname, 'fixtures');

/** The Postgres version and migration hashes that stored data depends on. A data directory itself is too large to commit. */
export function describeStoredFormat(dataDir) {
  const directory = join(ROOT, 'prisma/migrations');
  const digests = readdirSync(directory).map((name) => [name, hash('sha256', readFileSync(join(directory, name)))]);
  return {
    embeddedPostgres: readFileSync(join(dataDir, 'postgres/PG_VERSION'), 'utf8').trim(),
    migrations: Object.fromEntries(digests),
  };
}
