import { z } from 'zod';
import { compileToolPatterns } from '../catalog/tool-patterns.ts';
import { ToolDefinitionSchema } from '../catalog/tools.ts';
import { callerHeaders, scope } from '../catalog/caller-fields.ts';
import { ToolPatternsSchema } from '../keys/access.ts';
import { defineOperation } from '../operation.ts';

export const ToolFilterSchema = z.strictObject({
  tool_names: ToolPatternsSchema.nullish().describe("Names or globs: as listed, as searched, or the upstream's own"),
  read_only: z.boolean().nullish(),
});
export type ToolFilter = z.infer<typeof ToolFilterSchema>;

const SelectedToolSchema = z.object({
  listedName: z.string(),
  name: z.string().describe('The name that search shows'),
  readOnly: z.boolean(),
  definition: ToolDefinitionSchema,
});
export type SelectedTool = z.infer<typeof SelectedToolSchema>;

/** A tool must meet each condition that the filter sets. */
export function createToolMatcher({
  tool_names,
  read_only,
}: ToolFilter): (tool: Omit<SelectedTool, 'readOnly'>, readOnly: boolean) => boolean {
  const matches = tool_names && compileToolPatterns(tool_names);
  return ({ listedName, name, definition }, readOnly) =>
    (read_only ?? readOnly) === readOnly &&
    (!matches || matches(listedName) || matches(name) || matches(definition.name));
}

export const SelectionOperations = {
  select: defineOperation({
    service: 'catalog',
    name: 'tools.select',
    summary: "Choose the key's tools for a conversation, with their whole definitions",
    access: 'key',
    request: z.object({
      turns: z.array(z.string()).describe("The user's messages, oldest first. The last one is the query"),
      top_k: z.int().min(1).optional().describe('Without it, nothing is ranked and every tool is chosen'),
      keep: z.array(z.string()).default([]).describe('Listed names that are always selected, regardless of rank'),
      filter: ToolFilterSchema.default({}),
      scope,
      headers: callerHeaders,
    }),
    response: z.object({
      total: z.int().describe('How many tools there were to choose from'),
      tools: z.array(SelectedToolSchema),
    }),
  }),
};
