import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';

function defineTool<Schema extends z.ZodType>(
  prefix: string,
  args: Schema,
): { prefix: string; args: Schema; inputSchema: JsonObject } {
  const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(args, { io: 'input' });
  return { prefix, args, inputSchema };
}

/** How `mcp_tool_call` messages an agent. */
export const AGENT_TOOL = defineTool(
  'agent:',
  z.object({
    message: z.string().min(1).describe('What to ask the agent'),
    context_id: z.string().optional().describe('From an earlier answer, to continue that conversation'),
    task_id: z.string().optional().describe('From an earlier answer, to reply to a task that asks for input'),
  }),
);

/** How `mcp_tool_call` loads a skill. */
export const SKILL_TOOL = defineTool(
  'skill:',
  z.object({ path: z.string().optional().describe("A file of the skill; omit it to load the skill's instructions") }),
);
