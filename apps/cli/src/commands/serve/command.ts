import { addServeOptions, APP_NAMES, type ServeOptions } from '@toolgate/service-runtime/command-line';
import { Command, Option } from 'commander';
import { formatExamples } from '../../output/output.ts';

export function createServeCommand(): Command {
  return addServeOptions(new Command('serve'))
    .description('run the gateway and its services')
    .addOption(new Option('--only <app>', 'run one app of a cluster; needs NATS_URL').choices(APP_NAMES))
    .addHelpText(
      'after',
      formatExamples(
        'toolgate serve --config config.yaml',
        'NATS_URL=nats://nats:4222 DATABASE_URL=postgresql://db/toolgate toolgate serve --only catalog-service',
      ),
    )
    .action(async (options: ServeOptions) => (await import('./serve.ts')).runServe(options));
}
