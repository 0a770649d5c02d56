import {
  assertArgumentsNotMisplaced,
  assertKnownFields,
  checkJsonLimits,
  LARGE_REQUEST_BYTES,
  ToolgateError,
  type RequestLimits,
} from '@toolgate/contracts';
import { isJsonObject, parseJson, toPlainNumbers, type JsonObject } from '@toolgate/json';
import { scheduleParse } from '@toolgate/service-runtime';
import { MAX_INLINE_PARSE_VALUES } from '../http/request-bodies.ts';
import { DEFAULT_TOP_K, MAX_TOP_K } from './virtual-tools.ts';

/**
 * Parses arguments that a model sent as JSON text. Invalid JSON is returned unchanged, so that validation reports the
 * expected shape.
 */
export async function decodeArguments(value: unknown, limits: RequestLimits, rootId: string): Promise<unknown> {
  if (typeof value !== 'string') return value ?? {};
  const isLarge = value.length > LARGE_REQUEST_BYTES;
  if (!isLarge && countArgumentValues(value, limits) <= MAX_INLINE_PARSE_VALUES) return parseArguments(value);
  return scheduleParse(rootId, () => {
    if (isLarge) countArgumentValues(value, limits);
    return parseArguments(value);
  });
}

/** Returns the number of JSON values in `text`, or throws `invalid_arguments` if it exceeds `limits`. */
function countArgumentValues(text: string, limits: RequestLimits): number {
  try {
    return checkJsonLimits(text, limits);
  } catch (error) {
    throw new ToolgateError('invalid_arguments', ToolgateError.from(error).message);
  }
}

function parseArguments(text: string): unknown {
  if (text.trim() === '') return {};
  try {
    return parseJson(text) ?? {};
  } catch {
    return text;
  }
}

/**
 * Rejects a field of `call` outside `knownFields` if the tool would otherwise run without arguments. For a
 * `wrapperName` call, the tool's arguments are the inner `arguments`.
 */
export function assertCallEnvelope(
  call: JsonObject,
  knownFields: readonly string[],
  wrapperName = 'mcp_tool_call',
): void {
  const { name, arguments: input } = call;
  const hasInnerArguments = isJsonObject(input)
    ? input.arguments !== undefined && input.arguments !== null
    : typeof input === 'string' && input.includes('"arguments"');
  assertArgumentsNotMisplaced(
    name === wrapperName && !hasInnerArguments ? { ...call, arguments: null } : call,
    knownFields,
  );
}

/** Floors a number or numeric string and clamps it to 1..`MAX_TOP_K`. Any other value gives `DEFAULT_TOP_K`. */
function parseTopK(value: unknown): number {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : toPlainNumbers(value);
  if (typeof number !== 'number' || Number.isNaN(number)) return DEFAULT_TOP_K;
  return Math.min(Math.max(Math.floor(number), 1), MAX_TOP_K);
}

export function parseSearchArguments(tool: string, input: unknown): { query: string; top_k: number } {
  const usage = `${tool} takes {"query": "<what you want to do>", "top_k": 5}.`;
  if (isJsonObject(input)) {
    const query = input.query ?? '';
    if (query === '') assertKnownFields(input, ['query', 'top_k'], usage);
    if (typeof query === 'string') return { query, top_k: parseTopK(input.top_k) };
  }
  throw new ToolgateError('invalid_arguments', usage);
}

export function parseCallArguments(input: unknown): { name: string; arguments: unknown } {
  const usage = 'mcp_tool_call takes {"tool_name": "<a name from a search>", "arguments": {...}}.';
  if (!isJsonObject(input) || typeof input.tool_name !== 'string' || input.tool_name === '') {
    throw new ToolgateError('invalid_arguments', usage);
  }
  assertKnownFields(input, ['tool_name', 'arguments'], usage);
  return { name: input.tool_name, arguments: input.arguments };
}
