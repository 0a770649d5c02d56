import { hash } from 'node:crypto';
import { createContext, Script } from 'node:vm';
import { LRUCache } from 'lru-cache';
import { compileSchema, type ValidateFunction } from './compile-schema.ts';

const MAX_CACHED_SCHEMA_CHARACTERS = 8 * 1024 * 1024;
const SLOW_SCHEMA_TTL_MS = 60_000;

export interface ValidationJob {
  rootId: string;
  schemaText: string;
  value: unknown;
  timeoutMs: number;
  /** If set, returns null immediately for a schema that recently timed out on this thread for `rootId`. */
  skipsSlowSchemas: boolean;
}

/** The validation errors, or null on timeout. */
export type SchemaValidationResult = string[] | null;

const validators = new LRUCache<string, ValidateFunction>({
  max: 2_000,
  maxSize: MAX_CACHED_SCHEMA_CHARACTERS,
  sizeCalculation: (_validate, schemaText) => schemaText.length,
});
const slowSchemas = new LRUCache<string, true>({ max: 10_000, ttl: SLOW_SCHEMA_TTL_MS });
// Only a `vm` timeout can interrupt a regular expression without terminating the thread.
const script = new Script('validate()');
const context = createContext({});

/** @public Called by piscina for each job. */
export default function runValidationJob({
  rootId,
  schemaText,
  value,
  timeoutMs,
  skipsSlowSchemas,
}: ValidationJob): SchemaValidationResult {
  const slowSchemaKey = `${rootId} ${hash('sha256', schemaText)}`;
  if (skipsSlowSchemas && slowSchemas.has(slowSchemaKey)) return null;
  let validate = validators.get(schemaText);
  context.validate = (): string[] => (validate ??= compileSchema(schemaText))(value);
  try {
    return script.runInContext(context, { timeout: Math.ceil(timeoutMs) }) as string[];
  } catch {
    slowSchemas.set(slowSchemaKey, true);
    return null;
  } finally {
    context.validate = undefined;
    if (validate) validators.set(schemaText, validate);
  }
}

// The first compilation is slow, and must not count against the first job.
compileSchema('{"properties":{"a":{"pattern":"a"}}}');
