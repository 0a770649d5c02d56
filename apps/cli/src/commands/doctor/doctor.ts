import { styleText } from 'node:util';
import { loadConfig, Settings, SetupError } from '@toolgate/config';
import { findConfiguredMasterKey, MISSING_MASTER_KEY_MESSAGE } from '@toolgate/service-runtime/bootstrap';
import { EXAMPLE_CONFIG, stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { withProgress } from '../../output/output.ts';
import type { Finding } from './finding.ts';
import { checkBus, checkDatabase, checkModels } from './infrastructure.ts';
import { checkSkills } from './registry.ts';
import { checkUpstreams } from './upstreams.ts';

export interface DoctorOptions {
  config?: string;
  dataDir: string;
  json?: true;
}

const STATUS_COLORS = { ok: 'green', warning: 'yellow', problem: 'red' } as const;

async function* runChecks({ config: file = EXAMPLE_CONFIG, dataDir }: DoctorOptions): AsyncGenerator<Finding> {
  const loaded = await loadConfig(file).catch((error: unknown) => {
    if (error instanceof SetupError) return error;
    throw error;
  });
  if (loaded instanceof SetupError) yield { check: 'config', status: 'problem', message: loaded.message };
  else yield { check: 'config', status: 'ok', message: file };
  yield await withProgress('Checking the database', checkDatabase(dataDir));
  if (loaded instanceof SetupError) return;

  const { config, ignored } = loaded;
  if (ignored.length > 0)
    yield { check: 'config', status: 'warning', message: `These have no effect: ${ignored.join(', ')}` };
  if (process.env.DATABASE_URL && !findConfiguredMasterKey(config))
    yield { check: 'config', status: 'problem', message: MISSING_MASTER_KEY_MESSAGE };
  const settings = new Settings(file, config);
  yield await withProgress('Checking the bus', checkBus(settings));
  yield* await withProgress('Loading the embedding model, which downloads once', checkModels(settings));
  yield* await withProgress('Checking each server and agent', checkUpstreams(settings, dataDir));
  yield* await checkSkills(settings);
}

function formatFinding({ check, status, message, mend }: Finding): string {
  const detail = stripControlCharacters([`${check}: ${message}`, mend].filter(Boolean).join('\n'));
  return styleText(STATUS_COLORS[status], status.padEnd(9)) + detail.replaceAll('\n', `\n${' '.repeat(9)}`);
}

export async function runDoctor(options: DoctorOptions): Promise<void> {
  const findings: Finding[] = [];
  for await (const finding of runChecks(options)) {
    findings.push(finding);
    if (!options.json) console.log(formatFinding(finding));
  }
  if (options.json) console.log(JSON.stringify(findings, null, 2));
  if (findings.some(({ status }) => status === 'problem')) process.exitCode = 1;
}
