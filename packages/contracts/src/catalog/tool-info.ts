import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';

const label = z.string().min(1).max(200);
const note = z.string().min(1).max(2_000);

export const UsageExampleSchema = z.strictObject({
  query: note.describe('What someone would ask for; it is indexed'),
  arguments: JsonObjectSchema.optional(),
});

/** Metadata that an admin adds to a tool's upstream definition. */
export const ToolInfoSchema = z
  .strictObject({
    description: z.string().min(1).max(32_000).describe("Replaces the upstream's description"),
    categories: z.array(label).max(100),
    tags: z.array(label).max(100),
    provider: label,
    examples: z.array(UsageExampleSchema).max(100),
    required_scopes: z.array(label).max(100).describe('A key needs all of these to find or call the tool'),
    cost: z.number().nonnegative().describe('The estimated cost of one call, in a unit of your choice'),
    prerequisites: z.array(note).max(100),
    safety_notes: z.array(note).max(100),
    boost: z.number().min(0.1).max(10).describe('Multiplies the score; 1 is neutral'),
    read_only: z.boolean().describe("Overrides the upstream's readOnlyHint"),
    disabled: z.boolean().describe('Hides the tool from every key and denies its calls'),
  })
  .partial();
export type ToolInfo = z.infer<typeof ToolInfoSchema>;

type Clearable<Shape extends Record<string, z.ZodType>> = { [Field in keyof Shape]: z.ZodNullable<Shape[Field]> };

/** The same fields for an update, where null clears one. */
export const toolInfoPatchShape = Object.fromEntries(
  Object.entries(ToolInfoSchema.shape).map(([field, schema]) => [field, schema.nullable()]),
) as Clearable<typeof ToolInfoSchema.shape>;
