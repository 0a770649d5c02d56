// Injects each fault into a real deployment and prints the results as a Markdown table.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Argument, program } from 'commander';
import { startCluster, type Cluster } from './cluster.ts';
import { fillDisk, killProcessesDuringWrites } from './scenarios/durability.ts';
import { exhaustSharedResources } from './scenarios/fairness.ts';
import { testLimits } from './scenarios/limits.ts';
import { hangUpstream, restartNats, stopPostgres } from './scenarios/outages.ts';
import { overloadGateway } from './scenarios/overload.ts';
import { killServices, restartServices } from './scenarios/services.ts';
import type { Finding } from './finding.ts';
import { MODES, type Mode } from './deployment.ts';
import { reportFindings } from './report.ts';

const UNDER_LOAD: Record<string, (cluster: Cluster) => AsyncIterable<Finding>> = {
  restart: restartServices,
  kill: killServices,
  nats: restartNats,
  postgres: stopPostgres,
  hang: hangUpstream,
};
const IN_BOTH_MODES: Record<string, (mode: Mode) => AsyncIterable<Finding>> = {
  writes: killProcessesDuringWrites,
  disk: fillDisk,
  limits: testLimits,
  overload: overloadGateway,
  fairness: exhaustSharedResources,
};

// It takes minutes and needs Python, so it runs only when named.
const SCHEMA = 'schema';

const { args: selectedNames } = program
  .name('npm run drills --')
  .addArgument(
    new Argument('[drills...]', 'all but schema when none is named').choices([
      ...Object.keys({ ...UNDER_LOAD, ...IN_BOTH_MODES }),
      SCHEMA,
    ]),
  )
  .parse();
const isSelected = ([name]: [string, unknown]): boolean => selectedNames.length === 0 || selectedNames.includes(name);

/** Generated input may name any address, so the drill gets a network namespace: only its own servers are there. */
function runSchemaDrill(): void {
  const drill = [process.execPath, fileURLToPath(new URL('./schema/fuzz.worker.ts', import.meta.url))];
  const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name)));
  const { status, error } = spawnSync('unshare', ['--net', ...withLoopback, ...drill], { env, stdio: 'inherit' });
  if (error) throw error;
  if (status !== 0) process.exitCode = 1;
}

console.log('| Fault | Observed | Passed |\n|---|---|---|');
const underLoad = Object.entries(UNDER_LOAD).filter(isSelected);
if (underLoad.length > 0) {
  await using stack = new AsyncDisposableStack();
  const cluster = await startCluster(stack);
  for (const [name, drill] of underLoad) await reportFindings(name, drill(cluster));
}
for (const [name, drill] of Object.entries(IN_BOTH_MODES).filter(isSelected)) {
  for (const mode of MODES) await reportFindings(`${name} (${mode})`, drill(mode));
}
if (selectedNames.includes(SCHEMA)) runSchemaDrill();
// A drill that ended in an error may have left its load running.
process.exit();
