import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { filterObjects, type ApiAdapter } from './api-adapter.ts';
import { isGatewayEntry, type McpToolEntry } from './mcp-tool-entries.ts';
import type { ToolSet } from './tool-set.ts';

/**
 * Converts a `tool_choice` that names a gateway entry, or one of its tools, to a choice of the corresponding functions.
 */
function resolveToolChoice(choice: unknown, entries: McpToolEntry[], toolSet: ToolSet, adapter: ApiAdapter): unknown {
  if (!isJsonObject(choice) || choice.type !== 'mcp') return choice;
  if (!entries.some(({ label }) => label === choice.server_label)) return choice;
  const tools = [...toolSet]
    .filter(([, { entry }]) => entry.label === choice.server_label)
    .filter(([, { tool }]) => !choice.name || choice.name === tool.listedName || choice.name === tool.definition.name)
    .map(([name]) => adapter.toToolChoice(name));
  if (tools.length === 0) {
    throw new ToolgateError('invalid_request', 'tool_choice names no available tool.', { param: 'tool_choice' });
  }
  if (tools.length === 1) return tools[0];
  const allowed = { mode: 'required', tools };
  return { type: 'allowed_tools', ...(adapter.api === 'responses' ? allowed : { allowed_tools: allowed }) };
}

/** Returns `body` with the gateway's `mcp` entries replaced by function tools. */
export function replaceEntriesWithFunctions(
  body: JsonObject,
  entries: McpToolEntry[],
  toolSet: ToolSet,
  adapter: ApiAdapter,
): JsonObject {
  const tools = [
    ...filterObjects(body.tools).filter((tool) => !isGatewayEntry(tool)),
    ...[...toolSet].map(([name, { tool }]) => adapter.toFunctionTool(name, tool.definition)),
  ];
  const tool_choice = resolveToolChoice(body.tool_choice, entries, toolSet, adapter);
  if (tools.length > 0) return { ...body, tools, tool_choice };
  if (tool_choice === 'required' || isJsonObject(tool_choice)) {
    const message = 'tool_choice requires a call, and the key has no matching tool.';
    throw new ToolgateError('invalid_request', message, { param: 'tool_choice' });
  }
  // Providers reject an empty `tools`, and reject `tool_choice` and `parallel_tool_calls` without `tools`.
  return { ...body, tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined };
}

/** A `tool_choice` that forces a call applies only to the first round; otherwise the loop could never end. */
export function relaxToolChoice(choice: unknown): unknown {
  if (!isJsonObject(choice) || choice.type !== 'allowed_tools') return choice === undefined ? undefined : 'auto';
  const { allowed_tools: nested } = choice;
  return isJsonObject(nested) ? { ...choice, allowed_tools: { ...nested, mode: 'auto' } } : { ...choice, mode: 'auto' };
}
