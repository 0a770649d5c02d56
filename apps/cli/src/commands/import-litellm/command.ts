import { Argument, Command, Option } from 'commander';
import type { LitellmOptions } from './run.ts';

/** A subcommand of `import`. */
export function createLitellmCommand(): Command {
  return new Command('litellm')
    .description("import a LiteLLM database's keys, teams, users, servers and agents into a running Toolgate")
    .addArgument(new Argument('[database-url]', "LiteLLM's Postgres, which is only read (env: LITELLM_DATABASE_URL)"))
    .addOption(new Option('--url <url>', 'the Toolgate gateway').env('TOOLGATE_URL').default('http://127.0.0.1:4000'))
    .addOption(
      new Option('--key <key>', "a proxy admin's key for Toolgate").env('LITELLM_MASTER_KEY').makeOptionMandatory(),
    )
    .option('--dry-run', "change nothing, and show each key's access before and after")
    .option('--json', 'print the report as JSON')
    .addHelpText('after', '\nServer credentials are decrypted with LITELLM_SALT_KEY, else with LITELLM_MASTER_KEY.')
    .action(async (databaseUrl: string | undefined, options: LitellmOptions) =>
      (await import('./run.ts')).runLitellmImport(databaseUrl ?? process.env.LITELLM_DATABASE_URL, options),
    );
}
