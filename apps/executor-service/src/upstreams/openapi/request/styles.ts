import { ToolgateError } from '@toolgate/contracts';
import { normalizeHeaderName, type Serialization } from '@toolgate/contracts/catalog';
import { isJsonObject } from '@toolgate/json';

/** An unencoded name and a percent-encoded value. */
export type Pair = [name: string, encoded: string];

const DELIMITERS = new Map([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
  ['tabDelimited', '\t'],
]);

function getEncodedDelimiter(style = ''): string {
  const delimiter = DELIMITERS.get(style);
  return delimiter ? encodeURIComponent(delimiter) : ',';
}

export function createArgumentError(argument: string, requirement: string): ToolgateError {
  return new ToolgateError('invalid_arguments', `Argument '${argument}' ${requirement}.`, { param: argument });
}

/** PHP reads `a.b` and `a b` as `a_b`, and many servers read `a[0]` as `a`. */
export function normalizeParameterName(name: string): string {
  return normalizeHeaderName(name.trim().replace(/\[.*/s, '').replaceAll(/[. ]/g, '_'));
}

/** Rails, Laravel and other frameworks use this query or body field to override the HTTP method. */
export const METHOD_OVERRIDE = normalizeParameterName('_method');

export function isPresent(value: unknown): boolean {
  return value !== undefined && value !== null;
}

/** Large numbers keep their precision. */
export function stringifyValue(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function encodeValue(value: unknown): string {
  return encodeURIComponent(stringifyValue(value));
}

function listEntries(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, item]) => isPresent(item));
}

/** Lists an array's items, or an object's alternating keys and values. */
function listItems(value: unknown): unknown[] {
  if (isJsonObject(value)) return listEntries(value).flatMap((entry) => entry);
  return Array.isArray(value) ? value.filter(isPresent) : [value];
}

function serializeDeepObject(name: string, value: unknown): Pair[] {
  if (!isJsonObject(value) && !Array.isArray(value)) return [[name, encodeValue(value)]];
  return listEntries(value).flatMap(([key, item]) => serializeDeepObject(`${name}[${key}]`, item));
}

/** Serializes a query, cookie or form parameter in its OpenAPI `style`. */
export function serializePairs(name: string, value: unknown, { style = 'form', explode }: Serialization): Pair[] {
  if (style === 'json') return [[name, encodeValue(JSON.stringify(value))]];
  if (style === 'deepObject') return serializeDeepObject(name, value);
  if (explode ?? style === 'form') {
    if (isJsonObject(value)) return listEntries(value).flatMap(([key, item]) => serializePairs(key, [item].flat(), {}));
    return listItems(value).map((item) => [name, encodeValue(item)]);
  }
  const items = listItems(value).map(encodeValue);
  return items.length === 0 ? [] : [[name, items.join(getEncodedDelimiter(style))]];
}

export function joinPairs(pairs: Pair[], separator = '&'): string {
  return pairs.map(([name, encoded]) => `${encodeURIComponent(name)}=${encoded}`).join(separator);
}

function serializeParts(value: unknown, explode: boolean | undefined, write: (item: unknown) => string): string[] {
  if (!explode || !isJsonObject(value)) return listItems(value).map(write);
  return listEntries(value).map(([key, item]) => `${write(key)}=${write(item)}`);
}

export function serializeHeader(value: unknown, { style, explode }: Serialization): string {
  return style === 'json'
    ? JSON.stringify(value)
    : serializeParts(value, explode, stringifyValue).join(DELIMITERS.get(style ?? '') ?? ',');
}

export function serializePath(name: string, value: unknown, { style, explode }: Serialization): string {
  if (style === 'json') return encodeValue(JSON.stringify(value));
  if (style === 'matrix') return `;${joinPairs(serializePairs(name, value, { explode: explode ?? false }), ';')}`;
  const parts = serializeParts(value, explode, encodeValue);
  return style === 'label' ? `.${parts.join(explode ? '.' : ',')}` : parts.join(getEncodedDelimiter(style));
}
