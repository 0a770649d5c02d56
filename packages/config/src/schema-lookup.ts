import { SERVER_FIELD_ALIASES } from '@toolgate/contracts/catalog';
import { z } from 'zod';

export type Schema = z.core.$ZodType;

/** Returns the schemas that check the input of `schema`, one for each alternative of a union. */
function listInputSchemas(schema: Schema | undefined): Schema[] {
  if (!(schema instanceof z.ZodType)) return [];
  if ('innerType' in schema.def) return listInputSchemas(schema.def.innerType as Schema);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(listInputSchemas);
  if (!(schema instanceof z.ZodPipe)) return [schema];
  return listInputSchemas(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
}

/** Returns the schema of the item or field `key`, or undefined where `schema` is free-form or has no such field. */
export function findChildSchema(schema: Schema | undefined, key: string | number): Schema | undefined {
  for (const inputSchema of listInputSchemas(schema)) {
    if (typeof key === 'number') {
      if (inputSchema instanceof z.ZodArray) return inputSchema.element;
    } else if (inputSchema instanceof z.ZodRecord) {
      return inputSchema.valueType;
    } else if (inputSchema instanceof z.ZodObject) {
      const field = Object.hasOwn(inputSchema.shape, key) ? key : SERVER_FIELD_ALIASES.get(key);
      return field === undefined ? undefined : inputSchema.shape[field];
    }
  }
  return undefined;
}

export function expectsString(schema: Schema | undefined): boolean {
  const [first] = listInputSchemas(schema);
  return first instanceof z.ZodType && first.type === 'string';
}
