import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';

const ItemSchema = z.object({
  server: z.string(),
  server_description: z.string().nullish(),
  name: z.string(),
  description: z.string().nullish(),
  inputSchema: z.looseObject({ type: z.literal('object').default('object') }).prefault({}),
  title: z.string().optional(),
  skills: z.array(z.looseObject({})).optional(),
});
const QuerySchema = z.object({ id: z.coerce.string(), query: z.string(), relevant: z.array(z.string()).min(1) });

export type Item = z.infer<typeof ItemSchema>;
export type Query = z.infer<typeof QuerySchema>;

export interface EvalSet {
  readonly name: string;
  readonly kind: 'tools' | 'agents' | 'skills';
  readonly items: readonly Item[];
  readonly queries: readonly Query[];
}

/** Invalid arguments or data, reported without a stack trace. */
export class InputError extends Error {}

export function getItemId({ server, name }: Item): string {
  return `${server}-${name}`;
}

/** The sets in a directory, or the directory itself if it is one. A name that starts `agents` or `skills` gives the kind. */
export function readSets(directory: string): EvalSet[] {
  if (!existsSync(directory)) throw new InputError(`There is no directory ${directory}.`);
  const directorys = [directory, ...readdirSync(directory).map((name) => join(directory, name))].filter((path) =>
    existsSync(join(path, 'catalog.jsonl')),
  );
  if (directorys.length === 0) throw new InputError(`No directory in ${directory} has a catalog.jsonl.`);
  return directorys.map((path) => {
    const name = basename(resolve(path));
    const items = readLines(join(path, 'catalog.jsonl'), ItemSchema);
    const queries = readLines(join(path, 'queries.jsonl'), QuerySchema);
    const ids = new Set(items.map(getItemId));
    const invalidQuery = queries.find(({ relevant }) => !relevant.some((id) => ids.has(id)));
    if (invalidQuery)
      throw new InputError(`${path}: query ${invalidQuery.id} names no <server>-<name> of the catalog.`);
    const kind = (['agents', 'skills'] as const).find((prefix) => name.startsWith(prefix)) ?? 'tools';
    return { name, kind, items, queries };
  });
}

function readLines<Row>(file: string, schema: z.ZodType<Row>): Row[] {
  if (!existsSync(file)) throw new InputError(`${file} is missing.`);
  const lines = new TextDecoder().decode(readFileSync(file)).split('\n');
  const rows = lines.flatMap((line, index) => {
    try {
      return line.trim() === '' ? [] : [schema.parse(JSON.parse(line))];
    } catch (error) {
      const reason = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
      throw new InputError(`${file}, line ${index + 1}: ${reason}`);
    }
  });
  if (rows.length === 0) throw new InputError(`${file} is empty.`);
  return rows;
}
