import { createConfigOption, createDataDirOption } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import { formatExamples } from '../../output/output.ts';
import type { DoctorOptions } from './doctor.ts';

export function createDoctorCommand(): Command {
  return new Command('doctor')
    .description('check the config, database, bus, model and each upstream; exits with 1 on a problem')
    .addOption(createConfigOption())
    .addOption(createDataDirOption())
    .option('--json', 'print the findings as JSON')
    .addHelpText('after', formatExamples('toolgate doctor --config config.yaml'))
    .action(async (options: DoctorOptions) => (await import('./doctor.ts')).runDoctor(options));
}
