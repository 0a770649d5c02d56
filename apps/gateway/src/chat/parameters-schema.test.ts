import { expect, test } from 'vitest';
import { getParametersSchema } from './parameters-schema.ts';

test('top-level branches are merged into one object schema', () => {
  const createBranch = (kind, name) => ({ properties: { kind: { const: kind }, [name]: { type: 'string' } } });
  expect(getParametersSchema({ inputSchema: { anyOf: [createBranch('a', 'id'), createBranch('b', 'url')] } })).toEqual({
    type: 'object',
    properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, id: { type: 'string' }, url: { type: 'string' } },
  });
});

test('an array schema gets `items`, and data that resembles a schema is unchanged', () => {
  const properties = { tags: { anyOf: [{ type: 'array' }] }, options: { default: { type: 'array' } } };
  expect(getParametersSchema({ inputSchema: { properties } }).properties).toEqual({
    ...properties,
    tags: { anyOf: [{ type: 'array', items: {} }] },
  });
});
