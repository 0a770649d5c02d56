import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';
import { measureAccuracy } from './metrics.ts';
import { readSets } from './sets.ts';

const ITEM = '{"server":"s","name":"t"}';
const QUERY = '{"id":1,"query":"q","relevant":["s-t"]}';

function createSetDirectory(catalog: string, queries: string) {
  const directory = createTempDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true }));
  mkdirSync(join(directory, 'skills_x'));
  writeFileSync(join(directory, 'skills_x/catalog.jsonl'), catalog);
  writeFileSync(join(directory, 'skills_x/queries.jsonl'), queries);
  return directory;
}

test('a byte-order mark, CRLF and blank lines change nothing', () => {
  const sets = readSets(createSetDirectory(ITEM, QUERY));
  expect(sets).toMatchObject([{ name: 'skills_x', kind: 'skills', queries: [{ id: '1' }] }]);
  expect(readSets(createSetDirectory(`\uFEFF${ITEM}\r\n\r\n`, `\uFEFF${QUERY}\r\n`))).toEqual(sets);
});

test.each([
  [`${ITEM}\n{`, QUERY, /catalog.jsonl, line 2/],
  [ITEM, '{"id":1,"relevant":["s-t"]}', /queries.jsonl, line 1.*query/s],
  [ITEM, QUERY.replace('s-t', 't'), /query 1 names no <server>-<name>/],
  [ITEM, '', /queries.jsonl is empty/],
])('a faulty set is rejected with its file and line: %#', (catalog, queries, message) => {
  expect(() => readSets(createSetDirectory(catalog, queries))).toThrow(message);
});

test('accuracy matches a worked example', async () => {
  const found: Record<string, string[]> = { first: ['a', 'x', 'b'], third: ['x', 'y', 'a'], none: [] };
  const queries = Object.keys(found).map((query) => ({
    id: query,
    query,
    relevant: query === 'first' ? ['a', 'b'] : ['a'],
  }));
  expect(await measureAccuracy(queries, async (query) => found[query]!)).toEqual({
    'hit@1': 1 / 3,
    'hit@5': 2 / 3,
    'nDCG@10': expect.closeTo((1.5 / 1.6309 + 0.5) / 3, 4),
  });
});
