import { classifyInboundRequest } from '@modelcontextprotocol/server';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { classifyPost } from './classify.ts';

const pickFrom = <Value>(...values: Value[]) => fc.constantFrom(...values);
const pickWeighted = <Value>(common: Value, ...others: Value[]) =>
  fc.oneof({ arbitrary: pickFrom(common), weight: 4 }, pickFrom(...others));
const partial = (fields: Record<string, fc.Arbitrary<unknown>>) => fc.record(fields, { requiredKeys: [] });

const meta = partial({
  'io.modelcontextprotocol/protocolVersion': pickWeighted<unknown>('2026-07-28', '2025-11-25', '2099-01-01', 7, null),
  'io.modelcontextprotocol/clientCapabilities': pickWeighted<unknown>({}, { elicitation: {} }, [], 'all'),
  'io.modelcontextprotocol/clientInfo': pickWeighted<unknown>({ name: 'a', version: '1' }, {}),
  'io.modelcontextprotocol/logLevel': pickWeighted('info', 'loud'),
  progressToken: pickWeighted<unknown>(1, 'p', 1.5, {}),
  traceparent: pickFrom<unknown>('00-ab', 3),
});
const body = fc.record({
  jsonrpc: pickWeighted('2.0', '1.0'),
  id: pickWeighted<unknown>(1, 'a', null, undefined),
  method: pickWeighted('tools/call', 'initialize', 'tools/list'),
  params: fc.option(fc.record({ name: pickFrom('add'), _meta: fc.option(meta, { nil: undefined }) }), {
    nil: undefined,
  }),
});
const version = pickWeighted('2026-07-28', '2025-11-25', ' 2026-07-28', '', undefined);

test("a cached classification equals the SDK's", async () => {
  const kinds = new Set<string>();
  await fc.assert(
    fc.property(
      body,
      version,
      pickWeighted('tools/call', 'ping', undefined),
      (sent, protocolVersionHeader, mcpMethodHeader) => {
        const message = JSON.parse(JSON.stringify(sent));
        const outcome = classifyPost(
          { 'mcp-protocol-version': protocolVersionHeader, 'mcp-method': mcpMethodHeader },
          message,
        );
        expect(outcome).toEqual(
          classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, mcpMethodHeader, body: message }),
        );
        if (sent.method === 'tools/call') kinds.add(outcome.kind);
      },
    ),
    { seed: 1, numRuns: 5_000 },
  );
  expect(kinds).toEqual(new Set(['legacy', 'modern', 'reject']));
});
