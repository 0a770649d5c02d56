import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * Rewrites `pattern` in regular expression syntax that other languages support. `\p{Cs}` is dropped, because a
 * surrogate range would match every emoji in a UTF-16 engine.
 */
function toPortablePattern(pattern: string): string {
  return pattern
    .replaceAll(String.raw`\p{Cc}`, String.raw`\x00-\x1f\x7f-\x9f`)
    .replaceAll(String.raw`\p{Cs}`, '')
    .replaceAll(String.raw`\0`, String.raw`\x00`)
    .replaceAll(/\(\?<\w+>/g, '(');
}

export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ jsonSchema }) {
      // These constraints only repeat a format or the safe integer range, and clutter the document.
      if (jsonSchema.format) delete jsonSchema.pattern;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      for (const part of [jsonSchema, ...(jsonSchema.allOf ?? [])]) part.pattern &&= toPortablePattern(part.pattern);
      // A later release may add fields to a response.
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return rest;
}
