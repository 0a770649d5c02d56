import { describe, expect, test } from 'vitest';
import { createFields, formatFieldTexts, parseArguments } from './schema-fields.ts';

describe('a form built from a schema', () => {
  const fields = createFields({
    properties: {
      id: { type: 'integer' },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }], default: null },
      level: { enum: [1, 'high'] },
      force: { type: ['boolean', 'null'] },
      tags: { type: 'array' },
      anything: true,
    },
    required: ['id'],
  });

  test('has a control for each kind of argument', () => {
    expect(fields.map(({ kind }) => kind)).toEqual(['number', 'text', 'choice', 'choice', 'json', 'json']);
    expect(fields.filter(({ required }) => required).map(({ name }) => name)).toEqual(['id']);
  });

  test('round-trips argument values', () => {
    const args = { id: 0, note: '12', level: 1, force: false, tags: ['a'] };
    expect(parseArguments(fields, formatFieldTexts(fields, args))).toEqual(args);
  });

  test('preserves large integers and omits empty fields', () => {
    const texts = new Map(Object.entries({ id: '12345678901234567891', note: '' }));
    expect(JSON.stringify(parseArguments(fields, texts))).toBe('{"id":12345678901234567891}');
  });

  test('names the field that cannot be parsed', () => {
    expect(() => parseArguments(fields, new Map([['tags', 'a, b']]))).toThrow('tags must be JSON');
  });

  test('tolerates schema keywords of the wrong type', () => {
    const [field] = createFields({ properties: { a: { description: {}, enum: 3, anyOf: [null] } }, required: 'a' });
    expect(field).toMatchObject({ kind: 'json', description: undefined, required: false });
  });
});
