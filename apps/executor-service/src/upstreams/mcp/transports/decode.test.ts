import { parseJson } from '@toolgate/json';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeMessage, UnparsedTools } from './decode.ts';

const limits = { result_bytes: 2 ** 25, json_depth: 16 };
const filler = Array.from({ length: 300 }, (_, index) => ({ name: `t${index}`, description: '"],\\'.repeat(100) }));
const serializeResponse = (result: object, space?: number) =>
  JSON.stringify({ jsonrpc: '2.0', id: 1, result }, null, space);
const createNestedArray = (levels: number): unknown => (levels === 0 ? 0 : [createNestedArray(levels - 1)]);

function decodeResult(text: string) {
  return (decodeMessage(text, limits) as { result: Record<string, any> }).result;
}

async function decodeFully(text: string) {
  const result = decodeResult(text);
  return result.tools instanceof UnparsedTools ? result.tools.parseIntoResult(result) : result;
}

test('parsing a long tool list in chunks equals parsing it at once', async () => {
  const arbitraryItems = fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 20 });
  await fc.assert(
    fc.property(arbitraryItems, arbitraryItems, fc.constantFrom(0, 2), async (before, after, space) => {
      const text = serializeResponse(
        { ttlMs: 1, tools: [...before, ...filler, 'BIG', ...after], nextCursor: '"tools":[' },
        space,
      );
      const exact = text.replace('"BIG"', '12345678901234567890');
      const result = decodeResult(exact);
      expect(result.tools).toBeInstanceOf(UnparsedTools);
      const whole = (parseJson(exact) as { result: object }).result;
      expect(JSON.stringify(await decodeFully(exact))).toBe(JSON.stringify(whole));
    }),
    { seed: 1, numRuns: 25 },
  );
});

test.each([
  { structuredContent: { tools: filler } },
  { structuredContent: { tools: filler }, tools: [] },
  { content: [{ type: 'text', text: JSON.stringify({ tools: filler }) }] },
  { tools: filler, others: [1] },
  { tools: filler, nextCursor: ']' },
  { tools: [], _meta: { more: [1] }, others: filler },
])('a result with other lists or brackets is decoded unchanged (%#)', async (result) => {
  expect(await decodeFully(serializeResponse(result))).toEqual(result);
});

test('resultType is decoded eagerly at any position', () => {
  expect(decodeResult(serializeResponse({ tools: filler, resultType: 'complete', others: [1] })).resultType).toBe(
    'complete',
  );
  expect(decodeResult(serializeResponse({ tools: [...filler, { resultType: 'a field' }] })).tools).toBeInstanceOf(
    UnparsedTools,
  );
});

test('the depth limit counts from the message, as for any other response', async () => {
  const listWith = (levels: number) =>
    decodeFully(serializeResponse({ tools: [...filler, createNestedArray(levels)] }));
  expect((await listWith(13)).tools).toHaveLength(301);
  await expect(listWith(14)).rejects.toMatchObject({ kind: 'too_large' });
  expect(decodeResult(serializeResponse({ tools: [createNestedArray(13)] })).tools).toHaveLength(1);
  expect(decodeMessage(serializeResponse({ tools: [createNestedArray(14)] }), limits)).toHaveProperty('error');
});

test('a malformed tool list is rejected, and a truncated message is ignored', async () => {
  const text = serializeResponse({ tools: filler });
  await expect(decodeFully(text.replace('"t250"', 't250'))).rejects.toThrow('not valid JSON-RPC');
  expect(decodeMessage(text.slice(0, -50), limits)).toBeUndefined();
});
