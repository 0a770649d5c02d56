import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineReader } from './line-reader.ts';

function read(text, limit, chunkSize) {
  const seen: unknown[] = [];
  const reader = new LineReader(limit, {
    onLine: (line) => seen.push(line),
    onTooLong: ({ message }, id) => seen.push([parseInt(message), id]),
  });
  const bytes = Buffer.from(text);
  for (let start = 0; start < bytes.length; start += chunkSize) reader.push(bytes.subarray(start, start + chunkSize));
  return seen;
}

test('lines are intact at any chunk size, and only an oversized line is dropped', async () => {
  const line = fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\n'));
  const property = fc.property(
    fc.array(line),
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: 1, max: 60 }),
    (lines, limit, chunkSize) => {
      const expected = lines.map((text) =>
        Buffer.byteLength(text) > limit ? [Buffer.byteLength(text), undefined] : text,
      );
      expect(read(lines.map((text) => `${text}\n`).join(''), limit, chunkSize)).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1 });
});

const filler = JSON.stringify({ id: 99, text: 'x'.repeat(1_000) });

test.each([
  [`{"jsonrpc":"2.0","id":7,"result":${filler}}`, 7],
  [`{"result": ${filler}, "jsonrpc": "2.0", "id": 7}\r`, 7],
  [`{"jsonrpc":"2.0","id":7,"method":"sampling/createMessage","params":${filler}}`, undefined],
  [`{"method":"sampling/createMessage","params":${filler},"jsonrpc":"2.0","id":7}`, undefined],
  [`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":${filler},"id":7}}`, undefined],
])('an oversized line reports its id only if it is a response (%#)', (line, id) => {
  expect(read(`${line}\n`, 200, 64)).toEqual([[line.length, id]]);
});
