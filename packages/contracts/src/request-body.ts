import { isUtf8 } from 'node:buffer';
import { countLargeNumbers, measureJson, parseJson } from '@toolgate/json';
import { ToolgateError } from './errors.ts';

export interface RequestLimits {
  request_bytes: number;
  json_depth: number;
  json_values: number;
}

/** A larger request is rate-limited and queued before it is parsed. */
export const LARGE_REQUEST_BYTES = 64 * 1024;

/** V8 hashes a longer string by its length alone, so parsing many such names takes quadratic time. */
const MAX_NAME_LENGTH = 16_383;

const decoder = new TextDecoder();

export function createRequestTooLargeError(limit: number): ToolgateError {
  return new ToolgateError(
    'too_large',
    `The request is over the limit of ${limit} bytes (toolgate.limits.request_bytes).`,
  );
}

/** Returns the number of values in JSON text, or throws if parsing it would exceed a limit. */
export function checkJsonLimits(
  text: string,
  { json_depth, json_values }: RequestLimits,
  onRootMember?: (name: string, value: string) => void,
): number {
  const { depth, valueCount, maxNameLength, maxPropertyCount } = measureJson(text, json_values, onRootMember);
  if (depth > json_depth) {
    throw new ToolgateError(
      'invalid_request',
      `The JSON nests deeper than ${json_depth} (toolgate.limits.json_depth).`,
    );
  }
  if (valueCount > json_values) {
    const message = `The JSON has more than ${json_values} values and property names (toolgate.limits.json_values).`;
    throw new ToolgateError('too_large', message);
  }
  // Validation copies objects, and a property of a large object costs far more to copy than an array item.
  const propertyLimit = Math.ceil(json_values / 10);
  if (maxPropertyCount > propertyLimit) {
    const message = `A JSON object has more than ${propertyLimit} properties (a tenth of toolgate.limits.json_values).`;
    throw new ToolgateError('too_large', message);
  }
  if (valueCount > propertyLimit && countLargeNumbers(text) > propertyLimit) {
    const message = `The JSON has more than ${propertyLimit} numbers that a double cannot hold (a tenth of toolgate.limits.json_values).`;
    throw new ToolgateError('too_large', message);
  }
  if (maxNameLength > MAX_NAME_LENGTH) {
    throw new ToolgateError('too_large', `A JSON property name is longer than ${MAX_NAME_LENGTH} characters.`);
  }
  return valueCount;
}

export function decodeRequestText(bytes: Uint8Array, limits: RequestLimits): string {
  if (bytes.length > limits.request_bytes) throw createRequestTooLargeError(limits.request_bytes);
  if (!isUtf8(bytes)) throw new ToolgateError('malformed_json', 'The request is not UTF-8 text. Send JSON as UTF-8.');
  return decoder.decode(bytes);
}

/** Parses text that has passed `checkJsonLimits`. */
export function parseRequestText(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new ToolgateError('malformed_json', `The request is not valid JSON: ${(error as Error).message}`);
  }
}

/** Reads the JSON that a caller sent, over HTTP or the bus, within the limits. */
export function decodeRequest(bytes: Uint8Array, limits: RequestLimits): unknown {
  const text = decodeRequestText(bytes, limits);
  checkJsonLimits(text, limits);
  return parseRequestText(text);
}
