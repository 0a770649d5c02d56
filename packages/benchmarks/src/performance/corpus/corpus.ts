import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { Random } from './random.ts';

export interface CorpusTool {
  name: string;
  description: string;
  inputSchema: object;
}

const MOSTLY_LATIN = /^[\p{Script=Latin}\p{Script=Common}]{20}/u;

function readRows<Row>(directory: string, file: string): Row[] {
  const rows = globSync(join(directory, '*', file))
    .toSorted()
    .flatMap((path) => readFileSync(path, 'utf8').trim().split('\n'));
  if (rows.length === 0) throw new Error(`${directory} has no */${file}. Pass the directory of evaluation sets.`);
  return [...new Set(rows)].map((line) => JSON.parse(line) as Row);
}

/** Generates tools from the corpus. Each description gets a sentence from another tool, to make it distinct. */
export function* generateTools(directory: string): Generator<CorpusTool, never> {
  const real = readRows<CorpusTool & { inputSchema?: { properties?: object } }>(directory, 'catalog.jsonl').filter(
    ({ description, inputSchema }) => MOSTLY_LATIN.test(description) && inputSchema?.properties,
  );
  const random = new Random(1);
  for (let count = 0; ; count++) {
    const { name, description, inputSchema } = random.pick(real);
    const sentence = random.pick(real).description.split(/[.\n]/)[0];
    yield {
      name: `${name.replaceAll(/\W/g, '_').slice(0, 40)}_${count}`,
      description: `${description} ${sentence}.`,
      inputSchema: { ...inputSchema, type: 'object' },
    };
  }
}

/** The English queries of all sets as they were written, each once, in a mixed order. */
export function readQueries(directory: string): string[] {
  const queries = new Set(readRows<{ query: string }>(directory, 'queries.jsonl').map(({ query }) => query));
  return [...queries].filter((query) => MOSTLY_LATIN.test(query)).sort((a, b) => crc32(a) - crc32(b));
}

/** Generates unique queries: consecutive words of one real query, plus two words from others. */
export function* generateUniqueQueries(directory: string, seed: number): Generator<string, never> {
  const real = readQueries(directory)
    .map((query) => query.match(/[A-Za-z]+/g) ?? [])
    .filter((words) => words.length >= 6);
  const random = new Random(seed);
  const seen = new Set<string>();
  for (;;) {
    const words = random.pick(real);
    const start = random.between(0, words.length - 6);
    const others = [random.pick(random.pick(real)), random.pick(random.pick(real))];
    const query = [...words.slice(start, start + random.between(4, 8)), ...others].join(' ');
    if (!seen.has(query)) yield query;
    seen.add(query);
  }
}
