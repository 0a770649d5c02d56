import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createBusReference } from './bus-reference.ts';

test('the committed bus reference equals the output of `npm run reference`', () => {
  expect(readFileSync(new URL('../../../docs/reference/bus-subjects.md', import.meta.url), 'utf8')).toBe(
    createBusReference(),
  );
});
