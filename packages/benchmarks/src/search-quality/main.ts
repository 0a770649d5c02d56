import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import { evaluateRegistry } from './registry.ts';
import { Report, type Plan } from './report.ts';
import { InputError, readSets } from './sets.ts';
import { evaluateTools } from './tools.ts';

const RANKERS = ['overlap', 'keyword', 'hybrid'];
/** npm runs scripts in the project's root, and says here where it was called. */
const resolveFromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? '', path);

const command = new Command('npm run eval --')
  .description('Scores search on labelled sets, through the public API of a Toolgate that it starts for each.')
  .argument('<dir>', 'a directory of sets, each a directory with catalog.jsonl and queries.jsonl')
  .option('--sets <names...>', 'only these sets')
  .addOption(
    new Option('--rankers <names...>', 'the last is also scored for confidence and history')
      .choices(RANKERS)
      .default(RANKERS),
  )
  .option('--model <name>', 'the embedding model, as in toolgate.embeddings.model', 'english')
  .option('--quick', 'accuracy only: no confidence, history or tokens', false)
  .parse();

const { sets: names, rankers, model, quick } = command.opts<Plan & { sets?: string[] }>();
const plan = {
  rankers,
  quick,
  model: rankers.includes('hybrid') ? (model.startsWith('.') ? resolveFromCaller(model) : model) : 'none',
};
// `process.exit` runs the exit handlers that stop the Toolgate under test; an unhandled signal does not.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

try {
  const sets = readSets(resolveFromCaller(command.args[0]!));
  const unknown = names?.find((name) => !sets.some((set) => set.name === name));
  if (unknown)
    throw new InputError(`There is no set ${unknown}. The sets are ${sets.map(({ name }) => name).join(', ')}.`);
  const report = new Report(console.error);
  for (const set of sets.filter(({ name }) => names?.includes(name) ?? true)) {
    console.error(`Scoring ${set.name}: ${set.items.length} ${set.kind}, ${set.queries.length} queries`);
    await (set.kind === 'tools' ? evaluateTools : evaluateRegistry)(set, plan, report);
  }
  console.log(`\n${report.toString()}`);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  command.error(error.message);
}
