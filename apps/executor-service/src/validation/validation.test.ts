import { mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { compileSchema } from './compile-schema.ts';
import { hasBoundedCost } from './cost.ts';
import { isPathConfined } from './paths.ts';

const listErrors = (schema, value) => compileSchema(JSON.stringify(schema))(value);
const draft = (number) => `http://json-schema.org/draft-0${number}/schema#`;

describe('a schema', () => {
  test.each([
    ['draft-04', { $schema: draft(4), minimum: 1, exclusiveMinimum: true }, 2, 1],
    ['draft-07', { $schema: draft(7), items: [{ type: 'string' }], additionalItems: false }, ['a'], ['a', 'b']],
    [
      'a draft-07 reference',
      { $schema: draft(7), definitions: { a: { minimum: 1 } }, items: { $ref: '#/definitions/a', maximum: 1 } },
      [5],
      [0],
    ],
    [
      '2019-09',
      { $schema: 'https://json-schema.org/draft/2019-09/schema', items: [{}], unevaluatedItems: false },
      [1],
      [1, 2],
    ],
    ['2020-12 by default', { prefixItems: [{ type: 'string' }], items: false }, ['a'], [1]],
    ['a loose escape', { pattern: '^a\\_b$' }, 'a_b', 'ab'],
    ['a decimal step', { multipleOf: 0.01 }, 0.07, 0.075],
    ['an inherited name', { required: ['constructor'] }, { constructor: 1 }, {}],
    ['$async', { $async: true, type: 'string' }, 'a', 1],
  ])('in %s accepts the valid value and rejects the invalid one', (_, schema, good, bad) => {
    expect(listErrors(schema, good)).toEqual([]);
    expect(listErrors(schema, bad)).not.toEqual([]);
  });

  test.each([
    { $ref: 'https://example.com/remote.json' },
    { $ref: '#' },
    { type: 'text' },
    { pattern: '(?P<a>b)' },
    { format: 'email' },
  ])('%j accepts every value, leaving validation to the upstream', (schema) =>
    expect(listErrors(schema, 'a')).toEqual([]),
  );

  test('reports each error with the expected value', () => {
    const schema = { properties: { unit: { enum: ['m', 'km'] } }, required: ['length'], additionalProperties: false };
    expect(listErrors(schema, { unit: 'mile', size: 1 })).toEqual([
      "arguments must have required property 'length'",
      'arguments must NOT have additional properties: "size"',
      'arguments.unit must be equal to one of the allowed values: ["m","km"]',
    ]);
  });

  test('is validated on the main thread only if its cost is bounded', () => {
    const twice = (level) => ({ allOf: [0, 1].map(() => ({ $ref: `#/$defs/${level + 1}` })) });
    const doubling = {
      $ref: '#/$defs/0',
      $defs: { ...Object.fromEntries(Array.from({ length: 30 }, (_, level) => [level, twice(level)])), 30: {} },
    };
    const slow = [
      doubling,
      { items: { $ref: '#' } },
      { pattern: 'a' },
      { patternProperties: { a: {} } },
      { uniqueItems: true },
    ];
    expect(slow.filter(hasBoundedCost)).toEqual([]);
    expect(hasBoundedCost({ properties: { pattern: { $ref: '#/$defs/a' } }, $defs: { a: { type: 'string' } } })).toBe(
      true,
    );
  });
});

describe('a path', () => {
  test.each(['/srv/data', '/srv/data/', '/srv/data/a/../b', '/srv//data/..a', '/srv/data/100%'])(
    '%s is under /srv/data',
    async (path) => {
      expect(await isPathConfined(path, '/srv/data/', { isLocal: false })).toBe(true);
    },
  );

  test.each([
    '/srv/database',
    '/srv/data/..',
    'a',
    '~/a',
    '',
    '/srv/data/..\\a',
    '/srv/data/%2e%2E/a',
    '/srv/data/a\0',
    '/etc/a\\..\\..\\srv\\data',
  ])('%j is not under /srv/data', async (path) =>
    expect(await isPathConfined(path, '/srv/data', { isLocal: false })).toBe(false),
  );

  const outer = realpathSync(createTempDirectory());
  const inner = join(outer, 'inner');
  mkdirSync(inner);
  mkdirSync(join(outer, 'other'));
  symlinkSync(join(outer, 'other'), join(inner, 'link'));
  symlinkSync(join(outer, 'absent'), join(inner, 'dangling'));
  afterAll(() => rmSync(outer, { recursive: true }));

  test.each([
    ['new/file', true],
    ['link/new', false],
    ['link/../new', false],
    ['absent/../link/new', false],
    ['dangling', false],
  ])('%s on this host: %s', async (path, expected) => {
    expect(await isPathConfined(`${inner}/${path}`, inner, { isLocal: true })).toBe(expected);
  });
});
