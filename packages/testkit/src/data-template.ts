import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import manifest from '../../../package.json' with { type: 'json' };
import { ROOT } from './paths.ts';

/** Copies an empty database into `dataDir` if it has none, which is several times faster than PGlite's initialization. */
export async function seedDataDirectory(dataDir: string): Promise<void> {
  if (existsSync(join(dataDir, 'postgres'))) return;
  const template = join(ROOT, 'node_modules/.cache', `pglite-${manifest.dependencies['@electric-sql/pglite']}`);
  if (!existsSync(template)) {
    const stagingDirectory = `${template}-${process.pid}`;
    mkdirSync(stagingDirectory, { recursive: true });
    await (await PGlite.create(stagingDirectory)).close();
    // Another test file may have finished its own in the meantime.
    if (existsSync(template)) rmSync(stagingDirectory, { recursive: true });
    else renameSync(stagingDirectory, template);
  }
  cpSync(template, join(dataDir, 'postgres'), { recursive: true });
}
