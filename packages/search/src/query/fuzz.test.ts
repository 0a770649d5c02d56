import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { suggestParameters } from '../parameters/suggest.ts';
import { splitQuery } from './query-parts.ts';
import { tokenize } from '../text/terms.ts';

const MAX_QUERY_CHARACTERS = 32_000;
const OPTIONS = { seed: 15, numRuns: 100 };

const token = fc.constantFrom(
  ...'aA1 \n.,/\\-@"\'`“é中\u0301\u0316\ud800\0'.split(''),
  'http://',
  ',111',
  ' then ',
  'please ',
  'limit ',
);
/** Long repetitions are what makes a regular expression backtrack. */
const run = fc.tuple(fc.array(token, { maxLength: 3 }), fc.constantFrom(1, 1, 2, 50, 10_000));
const query = fc.array(run, { maxLength: 6 }).map((runs) =>
  runs
    .map(([tokens, count]) => tokens.join('').repeat(count))
    .join('')
    .slice(0, MAX_QUERY_CHARACTERS),
);

test('any query gives a bounded number of parts and terms', async () => {
  const property = fc.property(query, (text) => {
    const parts = splitQuery(text, [text]);
    expect(parts.length).toBeLessThanOrEqual(6);
    expect(parts[0].text.length).toBeLessThan(8_000);
    expect(tokenize(text).length).toBeLessThanOrEqual(2 * text.length);
  });
  await fc.assert(property, OPTIONS);
});

test('any query and any schema give suggestions for declared parameters only', async () => {
  const keyword = fc.constantFrom(
    'items',
    'anyOf',
    'enum',
    'format',
    'minimum',
    'maxLength',
    'minItems',
    'description',
  );
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1, valueOf: 1 }));
  const parameter = fc
    .tuple(fc.constantFrom('string', 'integer', 'number', 'array'), fc.dictionary(keyword, value, { maxKeys: 2 }))
    .map(([type, keywords]) => ({ type, ...keywords }));
  const parameters = fc.dictionary(
    fc.constantFrom('limit', 'url', 'path', 'to', '__proto__'),
    fc.oneof(parameter, parameter, value),
  );
  const property = fc.property(query, parameters, (text, properties) => {
    const suggested = suggestParameters(`limit 5 to "a" ${text}`, { properties, required: Object.keys(properties) });
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(Object.keys(suggested)));
  });
  await fc.assert(property, OPTIONS);
});
