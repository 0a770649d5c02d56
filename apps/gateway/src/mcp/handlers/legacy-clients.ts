import type { ToolDefinition } from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';

/** Throws if `reference` points outside `schema` or to a missing member. */
function assertReferenceResolves(schema: JsonObject, reference: string): void {
  const [start, ...steps] = reference.split('/');
  const names = steps.map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = names.reduce<unknown>((node, name) => (node as JsonObject)[name], schema);
  if (start !== '#' || target === undefined) throw new Error(`$ref ${reference} does not resolve`);
}

/** Checks for unresolvable `$ref`s and invalid patterns. Compiling the schema instead could block the event loop. */
function isCompilable(schema: JsonObject): boolean {
  try {
    JSON.stringify(schema, (keyword, value: unknown) => {
      if (keyword === '$ref' && typeof value === 'string') assertReferenceResolves(schema, value);
      if (keyword === 'pattern' && typeof value === 'string') RegExp(value, 'u');
      if (keyword === 'patternProperties' && isJsonObject(value)) for (const name in value) RegExp(name, 'u');
      return value;
    });
    return true;
  } catch {
    return false;
  }
}

/**
 * Removes an `outputSchema` that a client older than 2026-07-28 cannot use. Such a client accepts only objects as
 * structured content, so other values and their schemas are wrapped, and a schema without a single `type` cannot match
 * every result. The 1.x SDK also compiles every output schema in `tools/list`, and rejects the whole list if one fails.
 */
export function toLegacyTool(tool: ToolDefinition): ToolDefinition {
  const { outputSchema: schema } = tool;
  return !schema || (typeof schema.type === 'string' && isCompilable(schema))
    ? tool
    : { ...tool, outputSchema: undefined };
}
