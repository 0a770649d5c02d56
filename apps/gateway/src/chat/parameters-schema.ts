import type { ToolDefinition } from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';

const SCHEMA_MAPS = new Set(['properties', 'patternProperties', '$defs', 'definitions']);
const SCHEMA_KEYWORDS = new Set(['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf']);

function addMissingItems(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(addMissingItems);
  if (!isJsonObject(schema)) return schema;
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (SCHEMA_KEYWORDS.has(keyword)) return [keyword, addMissingItems(value)];
    if (!SCHEMA_MAPS.has(keyword) || !isJsonObject(value)) return [keyword, value];
    return [keyword, Object.fromEntries(Object.entries(value).map(([name, child]) => [name, addMissingItems(child)]))];
  });
  if ([schema.type].flat().includes('array') && schema.items === undefined) entries.push(['items', {}]);
  return Object.fromEntries(entries);
}

/** Merges the properties of top-level branches. A property that differs between branches becomes an `anyOf`. */
function flattenBranches({ anyOf, oneOf, allOf, not: _not, enum: _enum, ...schema }: JsonObject): JsonObject {
  const branches = [anyOf, oneOf, allOf].flat().filter(isJsonObject);
  if (branches.length === 0) return schema;
  const entries = branches.flatMap(({ properties }) => (isJsonObject(properties) ? Object.entries(properties) : []));
  const properties = [...Map.groupBy(entries, ([name]) => name)].map(([name, group]) => {
    const variants = [...new Map(group.map(([, variant]) => [JSON.stringify(variant), variant])).values()];
    return [name, variants.length === 1 ? variants[0] : { anyOf: variants }];
  });
  return { ...schema, properties: { ...Object.fromEntries(properties), ...(schema.properties as object | undefined) } };
}

/**
 * OpenAI rejects a whole request for a schema with a top-level combinator, an object without `properties` or an array
 * without `items`. The result may be more permissive than `inputSchema`, which the executor still validates against.
 */
export function getParametersSchema({ inputSchema }: ToolDefinition): JsonObject {
  return addMissingItems({ type: 'object', properties: {}, ...flattenBranches(inputSchema) }) as JsonObject;
}
