import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { exceedsDepth, isJsonObject, measureJson, parseJson, toPlainNumbers } from './index.ts';

test.each(['{"id":9007199254740993}', '[-12345678901234567890.123456789]', '{"a":[1,1e400]}', '9007199254740993'])(
  'the digits of %s survive a round trip',
  (text) => {
    expect(JSON.stringify(parseJson(text))).toBe(text);
  },
);

test('values that a double can hold parse as JSON.parse would', async () => {
  await fc.assert(
    fc.property(fc.json(), (text) => {
      expect(parseJson(text)).toEqual(JSON.parse(text));
    }),
    { seed: 1 },
  );
});

test('long numbers survive anywhere in a document, and their look-alikes in strings and keys stay text', async () => {
  const digits = fc.bigInt({ min: 10n ** 17n, max: 10n ** 30n }).map(String);
  const long = fc.tuple(fc.constantFrom('', '-', '0.', '-1.'), digits, fc.constantFrom('', 'e-7', 'E+400'));
  const number = long.map((parts) => parts.join(''));
  const text = fc.oneof(
    fc.string(),
    number.chain((each) => fc.constantFrom(each, `":${each},\\`, '__proto__')),
  );
  const { value: documents } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 0 }),
      text,
      number.map((each) => (JSON as any).rawJSON(each)),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  const property = fc.property(documents, fc.constantFrom(0, 1), (value, space) => {
    expect(JSON.stringify(parseJson(JSON.stringify(value, null, space)))).toBe(JSON.stringify(value));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(['{12345678901234567890:1}', '[012345678901234567890]', '[12345678901234567890,]'])(
  '%s is no JSON',
  (text) => {
    expect(() => parseJson(text)).toThrow(SyntaxError);
  },
);

test('an exact number is no object, and rounds on request', () => {
  expect(isJsonObject(parseJson('9007199254740993'))).toBe(false);
  expect(toPlainNumbers(parseJson('{"id":[9007199254740993]}'))).toEqual({ id: [9007199254740992] });
});

test('depth counts brackets outside strings only', () => {
  expect(exceedsDepth('[[["[[[\\"[[", "\\\\"], []]]', 3)).toBe(false);
  expect(exceedsDepth('["\\\\",[[{}]]]', 3)).toBe(true);
});

test('fuzzed text is accepted or rejected exactly as by JSON.parse', async () => {
  const token = fc.constantFrom(
    ...'[]{},:"\\ -.e01'.split(''),
    '"a"',
    '"\\""',
    '1e400',
    '12345678901234567890',
    'true',
    '"a":',
  );
  const tokens = fc.array(token, { maxLength: 8 }).map((items) => items.join(''));
  const mutated = fc
    .tuple(fc.json({ maxDepth: 2 }), fc.nat(30), tokens)
    .map(([text, index, insertion]) => `[1e400,${text.slice(0, index)}${insertion}${text.slice(index)}]`);
  const tryParse = (parse, text) => {
    try {
      return JSON.stringify(JSON.parse(JSON.stringify(parse(text))));
    } catch (error) {
      return String(error);
    }
  };
  const property = fc.property(fc.oneof(tokens, mutated), (text) => {
    expect(tryParse(parseJson, text)).toBe(tryParse(JSON.parse, text));
    expect(measureJson(text, 5).valueCount).toBeLessThanOrEqual(6);
  });
  await fc.assert(property, { seed: 1, numRuns: 5_000 });
});

test('measureJson counts values and names, and ignores punctuation in strings', async () => {
  const countValues = (value) => {
    if (typeof value !== 'object' || value === null) return 1;
    const children = Array.isArray(value) ? value : Object.entries(value).flat();
    return 1 + (children.reduce((sum, child) => sum + countValues(child), 0) || 1);
  };
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(measureJson(JSON.stringify(value), Infinity).valueCount).toBe(countValues(value));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
