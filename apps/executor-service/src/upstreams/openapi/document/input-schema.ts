import { isJsonObject, type JsonObject } from '@toolgate/json';
import { dereferenceObject, toArray, toObject, toDescription, toText, type ApiDocument } from './parse-document.ts';

/** The maximum depths to try, in order, until the schemas fit the character budget. */
const DEPTHS = [16, 8, 6, 5, 4, 3, 2, 1, 0];
/** The minimum cost of a schema node, so that the character budget also bounds CPU time. */
const NODE_OVERHEAD_CHARACTERS = 8;

const TYPES = new Set<unknown>(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const NUMERIC_KEYWORDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'].concat(
  ['Length', 'Items', 'Properties'].flatMap((measure) => [`min${measure}`, `max${measure}`]),
);

class BudgetExceededError extends Error {}

const { rawJSON } = JSON as unknown as { rawJSON(this: void, text: string): unknown };

export function stringifyExactly(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => (typeof item === 'bigint' ? rawJSON(String(item)) : item));
}

export function isBinary({ type, format, contentMediaType, contentEncoding }: JsonObject): boolean {
  return type === 'file' || format === 'binary' || (contentMediaType !== undefined && contentEncoding === undefined);
}

function getSchemaType({ type, nullable, format, 'x-kubernetes-int-or-string': isIntOrString }: JsonObject): unknown {
  const declared = format === 'int-or-string' || isIntOrString === true ? ['integer', 'string'] : [type].flat();
  const types = declared.filter((name) => TYPES.has(name));
  if (nullable === true && types.length > 0 && !types.includes('null')) types.push('null');
  return types.length > 1 ? types : types[0];
}

/** The schema that replaces a truncated one. Model providers reject an array schema without `items`. */
function getTypeKeywords(source: JsonObject): JsonObject {
  const type = getSchemaType(source);
  return { type, ...([type].flat().includes('array') && { items: {} }) };
}

/**
 * Converts the keywords without subschemas to JSON Schema 2020-12. A keyword with a value of the wrong type is omitted.
 */
function getScalarKeywords(source: JsonObject): JsonObject {
  const schema: JsonObject = { ...getTypeKeywords(source), description: toDescription(source.description) };
  if (Array.isArray(source.enum))
    schema.enum = [...new Set(source.enum.concat(source.nullable === true ? [null] : []))];
  for (const name of ['const', 'default']) schema[name] = source[name];
  for (const name of ['format', 'pattern']) if (typeof source[name] === 'string') schema[name] = source[name];
  for (const name of ['uniqueItems', 'deprecated']) if (source[name] === true) schema[name] = true;
  for (const name of NUMERIC_KEYWORDS)
    if (['number', 'bigint'].includes(typeof source[name])) schema[name] = source[name];
  if (source.exclusiveMinimum === true) [schema.exclusiveMinimum, schema.minimum] = [schema.minimum, undefined];
  if (source.exclusiveMaximum === true) [schema.exclusiveMaximum, schema.maximum] = [schema.maximum, undefined];
  return schema;
}

/**
 * Inlines a document's schemas, because some models do not resolve `$ref`. Truncation only makes a schema more
 * permissive, so validation never rejects a call that the API accepts.
 */
class SchemaWriter {
  private readonly document: ApiDocument;
  private readonly ancestors = new Set<unknown>();
  private remainingCharacters: number;

  constructor(document: ApiDocument, characters: number) {
    this.document = document;
    this.remainingCharacters = characters;
  }

  write(value: unknown, depth: number): JsonObject {
    const { $ref } = toObject(value);
    const identity = typeof $ref === 'string' ? this.document.resolveReference($ref) : value;
    const source = dereferenceObject(this.document, value);
    if (this.ancestors.has(identity)) {
      const name = typeof $ref === 'string' ? $ref.split('/').at(-1) : 'value';
      return this.chargeBudget({ ...getTypeKeywords(source), description: `Shaped like the enclosing ${name}.` });
    }
    if (depth === 0) return this.chargeBudget(getTypeKeywords(source));
    this.ancestors.add(identity);
    const schema = { ...this.chargeBudget(getScalarKeywords(source)), ...this.writeMembers(source, depth - 1) };
    const combined = this.writeCombinators(schema, source, depth);
    this.ancestors.delete(identity);
    return combined;
  }

  private writeMembers(source: JsonObject, depth: number): JsonObject {
    const { items, prefixItems, properties, additionalProperties: others } = source;
    const members: JsonObject = {};
    if (isJsonObject(items) && !prefixItems) members.items = this.write(items, depth);
    if (Array.isArray(prefixItems)) members.prefixItems = prefixItems.map((item) => this.write(item, depth));
    if (isJsonObject(properties)) {
      this.remainingCharacters -= Object.keys(properties).join('"":,').length;
      const written = Object.entries(properties).map(([name, property]) => [
        name,
        this.isReadOnly(property) ? { readOnly: true } : this.write(property, depth),
      ]);
      members.properties = Object.fromEntries(written);
    }
    const required = toArray(source.required).flatMap((name) => toText(name) ?? []);
    const requiredInRequest = required.filter((name) => !this.isSetByServer(source, name));
    if (requiredInRequest.length > 0) members.required = [...new Set(requiredInRequest)];
    if (source.patternProperties) return members;
    if (others === false) members.additionalProperties = false;
    else if (isJsonObject(others)) members.additionalProperties = this.write(others, depth);
    return members;
  }

  /** `oneOf` becomes `anyOf`, because its branches often overlap, especially after truncation. */
  private writeCombinators(schema: JsonObject, source: JsonObject, depth: number): JsonObject {
    const writeBranches = (branches: unknown): JsonObject[] =>
      toArray(branches).map((branch) => this.write(branch, depth));
    const [anyOf, ...others] = [writeBranches(source.anyOf), writeBranches(source.oneOf)].filter(
      ({ length }) => length > 0,
    );
    const allOf = [...writeBranches(source.allOf), ...others.map((branches) => ({ anyOf: branches }))];
    if (!anyOf && allOf.length === 0) return schema;
    const combined = { anyOf, allOf: allOf.length > 0 ? allOf : undefined };
    return source.nullable === true ? { ...schema, anyOf: [combined, { type: 'null' }] } : { ...schema, ...combined };
  }

  private isReadOnly(property: unknown): boolean {
    return dereferenceObject(this.document, property).readOnly === true;
  }

  /** In OpenAPI, `required` applies to a `readOnly` property only in responses. */
  private isSetByServer(source: JsonObject, name: string): boolean {
    return [source, ...toArray(source.allOf).map((part) => dereferenceObject(this.document, part))].some(
      ({ properties }) => this.isReadOnly(toObject(properties)[name]),
    );
  }

  private chargeBudget(schema: JsonObject): JsonObject {
    this.remainingCharacters -= stringifyExactly(schema).length + NODE_OVERHEAD_CHARACTERS;
    if (this.remainingCharacters < 0) throw new BudgetExceededError();
    return schema;
  }
}

/** Inlines `sources` to the greatest depth that fits in about `characters`. */
export function writeSchemas(document: ApiDocument, sources: unknown[], characters: number): JsonObject[] {
  for (const depth of DEPTHS) {
    const writer = new SchemaWriter(document, characters);
    try {
      return sources.map((source) => writer.write(source, depth));
    } catch (error) {
      if (!(error instanceof BudgetExceededError)) throw error;
    }
  }
  throw new Error('it has more parameters than toolgate.http_apis.schema_characters allows');
}
