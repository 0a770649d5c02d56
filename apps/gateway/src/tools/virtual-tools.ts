import type { ToolDefinition } from '@toolgate/contracts/catalog';

export const DEFAULT_TOP_K = 5;
export const MAX_TOP_K = 100;

const VIRTUAL_NAMES = ['mcp_tool_search', 'mcp_tool_call', 'agent_search', 'skill_search'] as const;
export type VirtualName = (typeof VIRTUAL_NAMES)[number];

export function isVirtualName(name: string): name is VirtualName {
  return VIRTUAL_NAMES.includes(name as VirtualName);
}

// Strict clients reject `$ref`, unions and some range keywords, so these schemas use only plain types.
function createSearchTool(name: VirtualName, description: string): ToolDefinition {
  return {
    name,
    description,
    inputSchema: {
      type: 'object',
      properties: {
        query: { type: 'string', description: 'What you want to do, in a few words' },
        top_k: {
          type: 'integer',
          description: `How many results to return, 1 to ${MAX_TOP_K}`,
          default: DEFAULT_TOP_K,
        },
      },
      required: ['query'],
    },
    annotations: { readOnlyHint: true },
  };
}

const TOOL_SEARCH_DESCRIPTION =
  'Find tools for a task. Returns the best matches, each with its name, description and inputSchema; run one with ' +
  'mcp_tool_call. Search once for each step of a task, and in other words if nothing fits.';

const TOOL_CALL: ToolDefinition = {
  name: 'mcp_tool_call',
  description: 'Run a tool, message an agent or load a skill that a search returned.',
  inputSchema: {
    type: 'object',
    properties: {
      tool_name: { type: 'string', description: "A tool's name, or the tool_name of an agent or skill" },
      arguments: {
        type: 'object',
        description: 'The arguments that its inputSchema asks for',
        additionalProperties: true,
      },
    },
    required: ['tool_name'],
  },
};

const AGENT_SEARCH = createSearchTool(
  'agent_search',
  'Find agents that can take over a task. Message one by passing its tool_name to mcp_tool_call.',
);

const SKILL_SEARCH = createSearchTool(
  'skill_search',
  'Find skills: written instructions for a kind of task. Load one by passing its tool_name to mcp_tool_call.',
);

/**
 * `summary` describes what the key can access, because a model does not search for tools that it does not expect to
 * exist.
 */
export function createVirtualTools(summary: string): ToolDefinition[] {
  const toolSearch = createSearchTool(
    'mcp_tool_search',
    summary ? `${TOOL_SEARCH_DESCRIPTION}\n\n${summary}` : TOOL_SEARCH_DESCRIPTION,
  );
  return [toolSearch, TOOL_CALL, AGENT_SEARCH, SKILL_SEARCH];
}
