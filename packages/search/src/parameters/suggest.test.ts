import { expect, test } from 'vitest';
import { suggestParameters } from '../index.ts';

const number = { type: 'number' };
const integer = { type: 'integer' };
const string = { type: 'string' };
/** A parameter is required unless its name ends in `?`. */
const createSchema = (properties: Record<string, unknown>) => ({
  properties: Object.fromEntries(Object.entries(properties).map(([name, schema]) => [name.replace('?', ''), schema])),
  required: Object.keys(properties).filter((name) => !name.endsWith('?')),
});

test.each<[string, Record<string, unknown>, object]>([
  ['add 3 and -4.5', { a: number, b: number }, { a: 3, b: -4.5 }],
  ['multiply 1,200 by 2.', { a: number, b: number }, { a: 1200, b: 2 }],
  ['b=1 a=2', { a: number, b: number }, { a: 2, b: 1 }],
  ['resize to height 200 width 100', { width: integer, height: integer }, { width: 100, height: 200 }],
  [
    'forecast for 3 days in Celsius',
    { city: string, 'days?': integer, 'unit?': { enum: ['celsius', 'kelvin'] } },
    { days: 3, unit: 'celsius' },
  ],
  [
    'email bo@example.com with subject "Hi there"',
    { to: string, subject: string, body: string },
    { to: 'bo@example.com', subject: 'Hi there' },
  ],
  [
    'tell a@example.com and b@example.com',
    { recipients: { type: 'array', items: string } },
    { recipients: ['a@example.com', 'b@example.com'] },
  ],
  ['fetch (https://example.com/a?b=1).', { url: string, 'limit?': integer }, { url: 'https://example.com/a?b=1' }],
  [
    'between 2027-01-05 and 2027-02-01',
    { start_date: string, end: { ...string, format: 'date' } },
    { start_date: '2027-01-05', end: '2027-02-01' },
  ],
  ["what's in '/var/log/app.log'", { path: string }, { path: '/var/log/app.log' }],
  ['ping 10.0.0.1', { ip: string, count: integer }, { ip: '10.0.0.1' }],
  ['look up user id 0042', { user_id: string }, { user_id: '0042' }],
  ['limit 5', { 'limit?': { anyOf: [integer, { type: 'null' }] } }, { limit: 5 }],
  [
    'pay to a@example.com from b@example.com',
    { from_email: string, to_email: string },
    { from_email: 'b@example.com', to_email: 'a@example.com' },
  ],
  [
    'move to /c/d the file /a/b',
    { source_path: string, target_path: string },
    { source_path: '/a/b', target_path: '/c/d' },
  ],
  ['copy /a/b /c/d', { dest_path: string, src_path: string }, { src_path: '/a/b', dest_path: '/c/d' }],
  [
    'until 2027-02-01 since 2027-01-05',
    { start_date: string, end_date: string },
    { start_date: '2027-01-05', end_date: '2027-02-01' },
  ],
  ['open, not closed', { state: { enum: ['open', 'closed'] } }, { state: 'open' }],
  ['search “blue whales”', { query: string }, { query: 'blue whales' }],
])('%s fills its parameters', (query, properties, values) => {
  expect(suggestParameters(query, createSchema(properties))).toEqual(values);
});

test.each<[string, Record<string, unknown>]>([
  ['add 3', { a: number, b: number }],
  ['news of 2026', { 'limit?': integer }],
  ['take 2.5', { count: integer }],
  ['take 500', { count: { ...integer, maximum: 100 } }],
  ['take 9007199254740993', { count: number }],
  ['version 1.2.3 at 10:30', { count: number }],
  ['on 2027-02-30', { date: string }],
  ['code "abc"', { code: { ...string, pattern: '^\\d+$' } }],
  ['code "abc"', { code: { ...string, maxLength: 2 } }],
  ['open or closed', { state: { enum: ['open', 'closed'] } }],
  ['issues that are not closed', { state: { enum: ['open', 'closed'] } }],
  ["those that aren't yet closed", { state: { enum: ['open', 'closed'] } }],
  ['reopened', { state: { enum: ['open'] } }],
  ['take 5', { a: null, b: true, c: { anyOf: 3, enum: 7, items: 'x', type: 'array' } }],
])('%s fills nothing in %j', (query, properties) => {
  expect(suggestParameters(query, createSchema(properties))).toEqual({});
});

test('a parameter named __proto__ is a plain key', () => {
  const schema = JSON.parse('{"properties":{"__proto__":{"type":"number"}},"required":["__proto__"]}');
  expect(Object.entries(suggestParameters('5', schema))).toEqual([['__proto__', 5]]);
});
