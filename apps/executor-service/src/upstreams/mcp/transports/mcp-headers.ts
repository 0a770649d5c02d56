import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { HeaderMap } from '../../../http-client/forwarded-headers.ts';

const HEADER_ANNOTATION = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const MIRRORED_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
const PLAIN = /^[!-~](?:[\t -~]*[!-~])?$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;

/** An argument that 2026-07-28 repeats in a header, so that proxies can route on it. */
export interface MirroredArgument {
  path: string[];
  header: string;
}

export function encodeHeaderValue(value: string): string {
  return PLAIN.test(value) && !ENCODED.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}

/** Undefined for base64 that is malformed. */
export function decodeHeaderValue(value: string): string | undefined {
  const base64 = ENCODED.exec(value)?.[1];
  if (base64 === undefined) return value;
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 ? bytes.toString() : undefined;
}

function collectMirroredArguments(schema: unknown, path: string[]): MirroredArgument[] {
  if (!isJsonObject(schema)) return [];
  const { [HEADER_ANNOTATION]: name, type, properties } = schema;
  if (typeof name === 'string' && TOKEN.test(name) && MIRRORED_TYPES.has(type) && path.length > 0) {
    return [{ path, header: `mcp-param-${name.toLowerCase()}` }];
  }
  return Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([key, child]) =>
    collectMirroredArguments(child, [...path, key]),
  );
}

export function listMirroredArguments(inputSchema: unknown): MirroredArgument[] {
  return collectMirroredArguments(inputSchema, []);
}

/**
 * An HTTP client must drop a tool whose `x-mcp-header` annotation is misplaced, on an unsupported type, or duplicated.
 */
export function hasInvalidHeaderAnnotation(inputSchema: unknown): boolean {
  const annotationCount = JSON.stringify(inputSchema ?? {}).split(`"${HEADER_ANNOTATION}":"`).length - 1;
  return (
    annotationCount > 0 &&
    annotationCount !== new Set(listMirroredArguments(inputSchema).map(({ header }) => header)).size
  );
}

/** Returns the header value for an argument, or undefined if the header must be omitted. */
export function getMirroredValue({ path }: MirroredArgument, toolArguments: JsonObject): string | undefined {
  const value = path.reduce<unknown>((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), toolArguments);
  return typeof value === 'string' || typeof value === 'boolean' || Number.isSafeInteger(value)
    ? String(value)
    : undefined;
}

export function buildParamHeaders(mirrored: MirroredArgument[], toolArguments: JsonObject): HeaderMap {
  const headers: HeaderMap = {};
  for (const argument of mirrored) {
    const value = getMirroredValue(argument, toolArguments);
    if (value !== undefined) headers[argument.header] = encodeHeaderValue(value);
  }
  return headers;
}
