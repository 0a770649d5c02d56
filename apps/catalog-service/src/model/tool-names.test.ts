import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getListedName } from './tool-names.ts';

describe('listed names', () => {
  test('are short, distinct and limited to safe characters for any input', async () => {
    const text = fc.oneof(fc.string({ minLength: 1, maxLength: 80 }), fc.string({ unit: 'binary', minLength: 1 }));
    const property = fc.property(text, fc.uniqueArray(text), (prefix, names) => {
      const listed = names.map((name) => getListedName(prefix.replaceAll('-', '_'), name, () => false));
      for (const name of listed) expect(name).toMatch(/^[\w-]{3,48}$/);
      expect(new Set(listed).size).toBe(names.length);
    });
    await fc.assert(property, { seed: 1 });
  });

  test('change if another tool already has the hashed name', () => {
    const usual = getListedName('docs', 'files.read', () => false);
    expect(getListedName('docs', 'files.read', (name) => name === usual)).not.toBe(usual);
  });
});
