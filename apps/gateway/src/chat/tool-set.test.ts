import { expect, test } from 'vitest';
import { toCallOutcome } from './tool-set.ts';

test.each([
  ['Found 2 rows', { rows: [1, 2] }, 'Found 2 rows\n{"rows":[1,2]}'],
  ['{ "b": 2, "a": 1 }', { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
  ['hello', { result: 'hello' }, 'hello'],
  ['7', { result: 7 }, '7'],
])('the text %j with the structured content %j reaches the model as %j', (text, structuredContent, expected) => {
  expect(toCallOutcome({ content: [{ type: 'text', text }], structuredContent }).output).toBe(expected);
});
