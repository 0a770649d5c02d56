import { isJsonObject, type JsonObject } from '@toolgate/json';
import { z } from 'zod';

type FieldSchemas = Record<string, z.ZodType>;

const [text, flag, object] = [z.string(), z.boolean(), z.custom(isJsonObject)];
const icon = z.object({
  src: text,
  mimeType: text.optional(),
  sizes: z.array(text).optional(),
  theme: z.enum(['light', 'dark']).optional(),
});

const TOOL_FIELDS: FieldSchemas = {
  title: text,
  description: text,
  inputSchema: object,
  outputSchema: object,
  annotations: object,
  icons: z.array(icon),
  execution: z.object({ taskSupport: z.enum(['required', 'optional', 'forbidden']).optional() }),
  _meta: object,
};
const ANNOTATIONS: FieldSchemas = {
  title: text,
  readOnlyHint: flag,
  destructiveHint: flag,
  idempotentHint: flag,
  openWorldHint: flag,
};
const SCHEMA_KEYWORDS: FieldSchemas = { $schema: text, properties: object, required: z.array(text) };

function dropInvalidFields(fields: JsonObject, schemas: FieldSchemas): JsonObject {
  const kept = { ...fields };
  for (const name in schemas) if (name in kept && !schemas[name]!.safeParse(kept[name]).success) delete kept[name];
  return kept;
}

/** `true` and `false` are schemas too, and become the objects that mean the same. */
function normalizeSchema(written: JsonObject): JsonObject {
  const schema = dropInvalidFields(written, SCHEMA_KEYWORDS);
  if (!isJsonObject(schema.properties) || Object.values(schema.properties).every(isJsonObject)) return schema;
  const properties = Object.entries(schema.properties).map(([name, property]) => [
    name,
    isJsonObject(property) ? property : property === false ? { not: {} } : {},
  ]);
  return { ...schema, properties: Object.fromEntries(properties) };
}

/** Repairs or removes invalid fields, since the MCP SDK clients reject a whole list for one malformed tool. */
export function normalizeDefinition(entry: JsonObject): JsonObject {
  const tool = dropInvalidFields(entry, TOOL_FIELDS);
  tool.inputSchema = { ...normalizeSchema((tool.inputSchema ?? {}) as JsonObject), type: 'object' };
  if (isJsonObject(tool.outputSchema)) tool.outputSchema = normalizeSchema(tool.outputSchema);
  if (isJsonObject(tool.annotations)) tool.annotations = dropInvalidFields(tool.annotations, ANNOTATIONS);
  return tool;
}
