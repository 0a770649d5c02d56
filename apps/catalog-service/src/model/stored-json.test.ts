import { expect, test } from 'vitest';
import { parseFormerNames, parseToolInfo } from './stored-json.ts';

test('stored tool info keeps large numbers in examples and drops unknown fields', () => {
  const known = '"examples":[{"query":"find it","arguments":{"id":9007199254740993}}],"disabled":true';
  expect(JSON.stringify(parseToolInfo(`{${known},"newer_field":1}`))).toBe(`{${known}}`);
});

test.each(['{"disabled":"true"}', '{"required_scopes":"admin"}', 'null'])('stored tool info %s is rejected', (json) => {
  expect(() => parseToolInfo(json)).toThrow(/expected/);
});

test('former names must have a name and a time', () => {
  expect(parseFormerNames('[{"name":"crm","until":1}]')).toEqual([{ name: 'crm', until: 1 }]);
  expect(() => parseFormerNames('["crm"]')).toThrow(/expected object/);
});
