import type { IncomingHttpHeaders } from 'node:http';
import {
  classifyInboundRequest,
  isJSONRPCRequest,
  type InboundClassificationOutcome,
} from '@modelcontextprotocol/server';
import { isJsonObject } from '@toolgate/json';
import { LRUCache } from 'lru-cache';

const PROTOCOL_KEY_PREFIX = 'io.modelcontextprotocol/';
const MAX_CACHE_KEY_LENGTH = 2_000;

const outcomes = new LRUCache<string, InboundClassificationOutcome>({ max: 1_000 });

/**
 * Returns the SDK's classification of a POST. For `tools/call` it depends only on two headers and the protocol's
 * `_meta` keys, so it is cached: the SDK tries two schemas that fail, and zod retains their errors until a full garbage
 * collection.
 */
export function classifyPost(headers: IncomingHttpHeaders, body: unknown): InboundClassificationOutcome {
  const protocolVersionHeader = headers['mcp-protocol-version'] as string | undefined;
  const mcpMethodHeader = headers['mcp-method'] as string | undefined;
  const classify = (message: unknown): InboundClassificationOutcome =>
    classifyInboundRequest({ httpMethod: 'POST', protocolVersionHeader, mcpMethodHeader, body: message });
  if (!isJsonObject(body) || body.method !== 'tools/call' || !isJSONRPCRequest(body)) return classify(body);

  const envelope = Object.entries(body.params?._meta ?? {}).filter(([name]) => name.startsWith(PROTOCOL_KEY_PREFIX));
  const cacheKey = JSON.stringify([protocolVersionHeader, mcpMethodHeader, envelope]);
  if (cacheKey.length > MAX_CACHE_KEY_LENGTH) return classify(body);
  let outcome = outcomes.get(cacheKey);
  if (!outcome) {
    outcome = classify({ jsonrpc: '2.0', id: 0, method: body.method, params: { _meta: Object.fromEntries(envelope) } });
    outcomes.set(cacheKey, outcome);
  }
  if (outcome.kind === 'reject') return classify(body);
  return outcome.kind === 'modern' ? { ...outcome, messageKind: 'request', message: body } : outcome;
}
