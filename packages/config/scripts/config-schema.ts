import { ConfigSchema } from '../src/schema.ts';
import { SERVER_FIELD_ALIASES } from '@toolgate/contracts/catalog';
import { toJsonSchema, type JsonSchema } from '@toolgate/contracts/openapi';

const SERVER_BLOCKS = ['mcp_servers', 'mcpServers', 'servers'];
const ADDRESS_FIELDS = ['url', 'serverUrl', 'httpUrl', 'command', 'spec_path'];

const $defs: Record<string, JsonSchema> = {
  // YAML reads a key with nothing after it as null.
  blank: { type: 'null' },
  variable: { type: 'string', pattern: '^os\\.environ/|\\$\\{' },
  quotedNumber: { type: 'string', pattern: '^\\d+(\\.\\d+)?$' },
};

/** The loader renames aliased fields before validation, so the zod schema of an entry does not declare them. */
function addFieldAliases(entry: JsonSchema): JsonSchema {
  const own = entry.properties as Record<string, JsonSchema>;
  const transport = { anyOf: [own.transport!, { type: 'string', pattern: '^[Ss]treamable[-_]?(http|Http|HTTP)$' }] };
  const properties = { ...own, transport } as Record<string, JsonSchema>;
  for (const [alias, canonicalField] of SERVER_FIELD_ALIASES) properties[alias] = properties[canonicalField]!;
  return { ...entry, properties, anyOf: ADDRESS_FIELDS.map((field) => ({ required: [field] })) };
}

/** A LiteLLM file may contain ignored settings, so the editor schema forbids unknown keys only under `toolgate`. */
function loosenObject(schema: JsonSchema, path: string[]): JsonSchema {
  const isServer = path.length === 2 && SERVER_BLOCKS.includes(path[0]!);
  const { properties, additionalProperties: others, ...rest } = isServer ? addFieldAliases(schema) : schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [
    name,
    loosenSchema(field as JsonSchema, [...path, name]),
  ]);
  return {
    ...rest,
    properties: properties && Object.fromEntries(fields),
    additionalProperties:
      typeof others === 'object' ? loosenSchema(others, [...path, '*']) : path[0] !== 'toolgate' || others,
  };
}

/** Any setting may be left blank, and any single value may come from the environment. */
function loosenSchema(schema: JsonSchema, path: string[]): JsonSchema {
  const { type, items = {} } = schema;
  const orBlank = { type: [type, 'null'] as never };
  if (type === 'object') return { ...loosenObject(schema, path), ...orBlank };
  if (type === 'array') return { ...schema, items: loosenSchema(items as JsonSchema, [...path, '*']), ...orBlank };
  const { description, default: fallback, ...value } = schema;
  const forms = ['blank', 'variable', ...(type === 'number' || type === 'integer' ? ['quotedNumber'] : [])];
  return { description, default: fallback, anyOf: [value, ...forms.map((form) => ({ $ref: `#/$defs/${form}` }))] };
}

export function createConfigJsonSchema(): JsonSchema {
  const schema = loosenSchema(toJsonSchema(ConfigSchema, 'input'), []);
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'Toolgate config',
    ...schema,
    $defs: { ...schema.$defs, ...$defs },
  };
}
