// Writes the next migration: the diff from the committed prisma/*.prisma files to those in the working tree. It uses
// the WebAssembly schema engine, because `prisma migrate` downloads a native one from outside the npm registry.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import { SchemaEngine } from '@prisma/schema-engine-wasm';
import { program } from 'commander';
import { PrismaPGlite } from 'pglite-prisma-adapter';

const schemaDirectory = resolve(import.meta.dirname, '../../../prisma');
const [name] = program.name('npm run migration --').argument('<name>', 'such as add_labels').parse().args;

function runGit(...args: string[]): string {
  return execFileSync('git', args, { cwd: schemaDirectory, encoding: 'utf8' });
}

function joinSchemas(files: string[], read: (file: string) => string): string {
  return files
    .filter((file) => file.endsWith('.prisma'))
    .map(read)
    .join('\n');
}

function toDatamodel(content: string): { tag: 'schemaDatamodel'; files: { path: string; content: string }[] } {
  return { tag: 'schemaDatamodel', files: [{ path: 'schema.prisma', content }] };
}

const committed = joinSchemas(runGit('ls-tree', '--name-only', 'HEAD').split('\n'), (file) =>
  runGit('show', `HEAD:./${file}`),
);
const edited = joinSchemas(readdirSync(schemaDirectory), (file) => readFileSync(join(schemaDirectory, file), 'utf8'));

await using database = new PGlite();
const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(database));
const engine = await SchemaEngine.new({ datamodels: [['schema.prisma', edited]] }, () => undefined, adapter);
const { stdout } = await engine.diff({
  from: toDatamodel(committed),
  to: toDatamodel(edited),
  script: true,
  exitCode: null,
  filters: { externalTables: [], externalEnums: [] },
});
const file = join(
  schemaDirectory,
  'migrations',
  `${readdirSync(join(schemaDirectory, 'migrations')).length + 1}_${name}.sql`,
);
writeFileSync(file, `${stdout?.trimEnd()}\n`);
console.log(`Wrote ${file}`);
