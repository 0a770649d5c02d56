import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileInclusionTest, compileToolPatterns, intersectToolPatterns } from './tool-patterns.ts';

const createTextArbitrary = (characters: string) =>
  fc.string({ unit: fc.constantFrom(...characters.split('')), maxLength: 5 });
const pattern = createTextArbitrary('ab.*?');
const name = createTextArbitrary('ab.');
const options = { seed: 1, numRuns: 5_000 };

test('a glob matches what the equivalent regular expression matches', async () => {
  const property = fc.property(pattern, name, (glob, text) => {
    const source = glob.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*');
    expect(compileToolPatterns([glob])(text)).toBe(new RegExp(`^${source}$`).test(text));
  });
  await fc.assert(property, options);
});

test('inclusion and intersection never admit a name that a list does not match', async () => {
  const property = fc.property(pattern, pattern, name, (left, right, text) => {
    const [inLeft, inRight] = [left, right].map((glob) => compileToolPatterns([glob])(text));
    expect(compileInclusionTest([left])(right) && inRight && !inLeft).toBe(false);
    expect(compileToolPatterns(intersectToolPatterns([left], [right]))(text) && !(inLeft && inRight)).toBe(false);
  });
  await fc.assert(property, options);
});

test('many stars cause no backtracking', () => {
  expect(compileToolPatterns([`${'*a'.repeat(200)}*b`])('a'.repeat(100_000))).toBe(false);
});
