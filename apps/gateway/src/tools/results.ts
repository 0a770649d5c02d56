import type { ToolgateError } from '@toolgate/contracts';
import type { ToolResult } from '@toolgate/contracts/executor';
import { isJsonObject } from '@toolgate/json';

export function createJsonResult(value: unknown): ToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], isError: false };
}

/**
 * In single-process mode the catalog returns the same object for each hit without a score, so its JSON can be cached.
 */
const serializedHits = new WeakMap<object, string>();

function serializeHit(hit: object): string {
  if ('score' in hit) return JSON.stringify(hit);
  let text = serializedHits.get(hit);
  if (text === undefined) serializedHits.set(hit, (text = JSON.stringify(hit)));
  return text;
}

/** Clients read the first block as JSON, so a hint goes in a second one. */
export function createSearchResult({ hits, hint }: { hits: object[]; hint?: string }): ToolResult {
  const texts = [`[${hits.map(serializeHit).join(',')}]`, ...(hint ? [hint] : [])];
  return { content: texts.map((text) => ({ type: 'text', text })), isError: false };
}

/** Converts an error to an `isError` tool result, with LiteLLM's wording. */
export function createErrorResult({ code, message, detail: { data } }: ToolgateError): ToolResult {
  const nearest = code === 'server_denied' && isJsonObject(data) ? data.nearest : undefined;
  const suggestion = Array.isArray(nearest) ? `. Nearest names: ${nearest.join(', ')}` : '';
  const text = code === 'tool_search_disabled' ? `Tool ${message}` : `Error: ${message}${suggestion}`;
  return { content: [{ type: 'text', text }], isError: true };
}
