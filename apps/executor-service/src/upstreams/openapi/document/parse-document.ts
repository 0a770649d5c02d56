import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { upgradeFromTwoToThree } from '@scalar/openapi-upgrader/2.0-to-3.0';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { LineCounter, parseDocument } from 'yaml';
import { preserveCollectionFormats } from './collection-formats.ts';

/** An OpenAPI 3 document. Its long integers are bigints. */
export interface ApiDocument {
  root: JsonObject;
  /** Returns the target of an internal `$ref`. Throws for an external or unresolvable one. */
  resolveReference(reference: string): unknown;
}

export function toObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function toArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** YAML reads `name: 404` as a number. */
export function toText(value: unknown): string | undefined {
  const isText = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
  return (isText && String(value).trim().replaceAll('\r\n', '\n')) || undefined;
}

/** Strips the URLs of Markdown links, which cost tokens and reduce search relevance. */
export function toDescription(value: unknown): string | undefined {
  return toText(value)?.replaceAll(/\[([^[\]]+)\]\((?:https?:|[/#])[^()\s]*\)/g, '$1');
}

export function dereferenceObject(document: ApiDocument, value: unknown): JsonObject {
  const { $ref, ...ownName } = toObject(value);
  return typeof $ref === 'string' ? { ...toObject(document.resolveReference($ref)), ...ownName } : ownName;
}

function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text. Save it as UTF-8');
  }
}

function reviveLargeInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === 'number' && /^-?\d{16,}$/.test(context?.source ?? '') ? BigInt(context?.source ?? '') : value;
}

function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, intAsBigInt: true, uniqueKeys: false, prettyErrors: false };
  const document = parseDocument(text.replaceAll(/\r\n?/g, '\n'), options);
  const [error] = document.errors;
  if (error)
    throw new Error(`it is not JSON or YAML (line ${lineCounter.linePos(error.pos[0]).line}: ${error.message})`);
  // Real documents repeat an anchor hundreds of times. An alias is not copied, and the thread's limits bound the rest.
  return document.toJS({ maxAliasCount: -1 });
}

/** JSON is also YAML, but its own parser is many times faster. */
function parseText(text: string): unknown {
  try {
    return JSON.parse(text, reviveLargeInteger);
  } catch {
    return parseYaml(text);
  }
}

function upgradeToOpenApi3(content: JsonObject): JsonObject {
  if (/^3(?:\.|$)/.test(toText(content.openapi) ?? '')) return content;
  if (/^2(?:\.|$)/.test(toText(content.swagger) ?? '')) {
    const schemes = toArray(content.schemes);
    // The upgrader would choose plain HTTP where the document names no scheme, or both.
    const scheme = schemes.includes('http') && !schemes.includes('https') ? 'http' : 'https';
    preserveCollectionFormats(content);
    return upgradeFromTwoToThree({ ...content, swagger: '2.0', schemes: [scheme] }) as JsonObject;
  }
  throw new Error('it has no `openapi: 3.x` or `swagger: 2.0` field, so it is not an OpenAPI document');
}

/** Parses OpenAPI 3 or Swagger 2, as JSON or YAML. External references are never fetched or read. */
export async function parseApiDocument(bytes: Uint8Array): Promise<ApiDocument> {
  const root = upgradeToOpenApi3(toObject(parseText(decodeText(bytes))));
  const references = await new $RefParser().resolve(root, { resolve: { external: false, file: false, http: false } });
  const targets = new Map<string, unknown>();

  function lookUpReference(reference: string): unknown {
    if (!reference.startsWith('#'))
      throw new Error(`$ref ${reference} is outside the document; bundle it into one file`);
    try {
      return references.get(reference);
    } catch {
      throw new Error(`$ref ${reference} cannot be resolved within the document`);
    }
  }

  return {
    root,
    resolveReference: (reference) => targets.getOrInsertComputed(reference, lookUpReference),
  };
}
