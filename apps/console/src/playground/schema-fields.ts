import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';

/** The form field for one tool argument. Types without a dedicated input have the kind `json`. */
export interface Field {
  name: string;
  kind: 'text' | 'number' | 'choice' | 'json';
  /** The JSON text of each value that a `choice` may take. */
  choices: string[];
  required: boolean;
  description: string | undefined;
  placeholder: string | undefined;
}

/** The input text of each field, by field name. */
export type FieldTexts = ReadonlyMap<string, string>;

/** Unwraps a nullable schema, whether null is listed in `type` or in `anyOf`. */
function unwrapNullable(schema: JsonObject): JsonObject {
  const options = Array.isArray(schema.anyOf) ? schema.anyOf.filter((option) => option?.type !== 'null') : [];
  const merged = options.length === 1 && isJsonObject(options[0]) ? { ...options[0], ...schema } : schema;
  const types = [merged.type].flat().filter((type) => type !== 'null');
  return { ...merged, type: types.length === 1 ? types[0] : undefined };
}

function formatFieldText(kind: Field['kind'], value: unknown): string {
  return kind === 'text' && typeof value === 'string' ? value : JSON.stringify(value);
}

function createField(name: string, declared: unknown, required: boolean): Field {
  const schema = unwrapNullable(isJsonObject(declared) ? declared : {});
  const values = Array.isArray(schema.enum) ? schema.enum : schema.type === 'boolean' ? [true, false] : [];
  const plainKind =
    schema.type === 'string' ? 'text' : schema.type === 'number' || schema.type === 'integer' ? 'number' : 'json';
  const kind = values.length > 0 ? 'choice' : plainKind;
  const jsonHint = schema.type === 'array' ? 'JSON, such as ["a", "b"]' : 'JSON';
  const fallback = schema.default ?? undefined;
  return {
    name,
    kind,
    choices: [...new Set(values.map((value) => JSON.stringify(value)))],
    required,
    description: typeof schema.description === 'string' ? schema.description : undefined,
    placeholder:
      fallback === undefined
        ? kind === 'json'
          ? jsonHint
          : undefined
        : `Default: ${formatFieldText('text', fallback)}`,
  };
}

/** The schema comes from an upstream, so the type of every keyword is checked. */
export function createFields({ properties, required }: JsonObject): Field[] {
  const requiredNames = new Set(Array.isArray(required) ? required : []);
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([name, schema]) =>
    createField(name, schema, requiredNames.has(name)),
  );
}

export function formatFieldTexts(fields: Field[], args: JsonObject): FieldTexts {
  return new Map(
    fields
      .filter(({ name }) => Object.hasOwn(args, name))
      .map(({ name, kind }) => [name, formatFieldText(kind, args[name])]),
  );
}

function parseFieldValue({ name, kind }: Field, text: string): unknown {
  if (kind === 'text') return text;
  try {
    return parseJson(text);
  } catch (cause) {
    throw new Error(`${name} must be ${kind === 'number' ? 'a number, such as 0.5' : 'JSON'}.`, { cause });
  }
}

/** Omits empty fields, so that the tool applies its defaults. */
export function parseArguments(fields: Field[], texts: FieldTexts): JsonObject {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const text = texts.get(field.name);
      return text ? [[field.name, parseFieldValue(field, text)]] : [];
    }),
  );
}
