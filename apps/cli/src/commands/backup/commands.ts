import { createConfigOption, createDataDirOption } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import type { DatabaseOptions, ImportOptions } from './actions.ts';

function createDatabaseCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(createDataDirOption())
    .addHelpText(
      'after',
      '\nIt works on DATABASE_URL when that is set, else on the data directory of a stopped Toolgate.',
    );
}

/** The commands that open the database themselves, and need no running gateway. */
export function createDatabaseCommands(): Command[] {
  return [
    createDatabaseCommand('export', 'write everything that is stored to a backup file')
      .argument('<file>', 'the backup to write; - for standard output')
      .addOption(createConfigOption())
      .action(async (file: string, options: DatabaseOptions) =>
        (await import('./actions.ts')).runExport(file, options),
      ),
    createDatabaseCommand('import', 'load a backup, to restore it or to move it to Postgres')
      .argument('<file>', 'the backup to read; - for standard input')
      .addOption(createConfigOption())
      .option('--replace', 'discard what the database holds')
      .option('--without-secret', "continue although the backup's stored credentials cannot be decrypted")
      .action(async (file: string, options: ImportOptions) => (await import('./actions.ts')).runImport(file, options)),
    createDatabaseCommand('migrate', 'bring the tables up to date, as every start also does').action(
      async (options: DatabaseOptions) => (await import('./actions.ts')).runMigrate(options),
    ),
  ];
}
