import { ToolgateError } from '@toolgate/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSkillDocument } from './skill-document.ts';
import { createSkillText } from '../../../test/skill-fixtures.ts';

const parseDescription = (text: string) => parseSkillDocument(Buffer.from(createSkillText('pdf', text))).description;

test.each([
  ['Fix issue #12', 'Fix issue #12'],
  ["#1 tool: it's for C#", "#1 tool: it's for C#"],
  ['Use when: a bug\n  like #12 is open\nlicense: MIT', 'Use when: a bug like #12 is open'],
  ['@mentions a user:', '@mentions a user:'],
  ['"Quoted" # a comment', 'Quoted'],
  ['Plain\n# a comment', 'Plain'],
])('reads the description %j as plain text', (text, expected) => {
  expect(parseDescription(text)).toBe(expected);
});

test.each([
  ['Use # for headings', 'starts a YAML comment'],
  ['\n  Fix issue #12', 'starts a YAML comment'],
  ['Fine\ntitle: Issue #12', 'line 4'],
  ['!important Read this', 'Quote the description'],
  ['&more Read this', 'Quote the description'],
  [`a${': '.repeat(30_000)}\n  b`, 'within 8192 characters'],
])('rejects description %# with the cause', (text, expected) => {
  expect(() => parseDescription(text)).toThrow(expected);
});

test('any front matter is parsed or rejected as an invalid request', async () => {
  const token = fc.constantFrom(
    ...'a1 \t\n[]{},"\'|>#&*!?-\\\u2028\0'.split(''),
    ': ',
    '- ',
    '\n  ',
    '&a ',
    '*a',
    '<<: ',
    '\nk: ',
  );
  const run = fc.tuple(fc.array(token, { maxLength: 4 }), fc.constantFrom(1, 1, 1, 2, 600));
  const property = fc.property(fc.array(run, { maxLength: 5 }), (runs) => {
    let outcome: unknown;
    try {
      outcome = typeof parseDescription(runs.map(([tokens, count]) => tokens.join('').repeat(count)).join(''));
    } catch (error) {
      outcome = error instanceof ToolgateError ? error.code : error;
    }
    expect(['string', 'invalid_request']).toContain(outcome);
  });
  await fc.assert(property, { seed: 15, numRuns: 300 });
});
