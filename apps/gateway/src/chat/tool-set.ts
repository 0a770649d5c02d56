import { isDeepStrictEqual } from 'node:util';
import type { SelectedTool } from '@toolgate/contracts/chat';
import type { ToolResult } from '@toolgate/contracts/executor';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import type { McpToolEntry } from './mcp-tool-entries.ts';

export interface OfferedTool {
  tool: SelectedTool;
  entry: McpToolEntry;
  /** Whether the gateway runs it. */
  runsInGateway: boolean;
}

export interface CallOutcome {
  output: string;
  failed: boolean;
}

/** The gateway tools of one request, keyed by the function name sent to the model. The gateway runs only these. */
export type ToolSet = ReadonlyMap<string, OfferedTool>;

/**
 * On a name collision the client's function keeps its name. The gateway tool gets an `mcp_` prefix if the gateway runs
 * it, and is omitted otherwise.
 */
export function createToolSet(offers: OfferedTool[], clientNames: Set<unknown>): ToolSet {
  const toolSet = new Map<string, OfferedTool>();
  const listed = new Set(offers.map(({ tool }) => tool.listedName));
  const seen = new Set<string>();
  for (const offer of offers) {
    let name = offer.tool.listedName;
    if (seen.has(name)) continue;
    seen.add(name);
    if (clientNames.has(name)) {
      if (!offer.runsInGateway) continue;
      do name = `mcp_${name}`;
      while (clientNames.has(name) || listed.has(name) || toolSet.has(name));
    }
    toolSet.set(name, offer);
  }
  return toolSet;
}

/** Function output must be text. Binary content is replaced by a placeholder, because a model cannot read base64. */
function extractText(block: JsonObject): string {
  const { text, blob, data, mimeType } = isJsonObject(block.resource) ? block.resource : block;
  if (typeof text === 'string') return text;
  if (blob === undefined && data === undefined) return JSON.stringify(block);
  return `[${typeof mimeType === 'string' ? mimeType : 'binary'} content, not shown]`;
}

/** Whether `text` is `data` as JSON, or is the only value of `data`, as when an SDK wraps a text result. */
function containsData(text: string, data: unknown): boolean {
  const values = isJsonObject(data) ? Object.values(data) : [];
  const candidates = values.length === 1 ? [data, values[0]] : [data];
  if (candidates.includes(text)) return true;
  try {
    const parsed = parseJson(text);
    return candidates.some((candidate) => isDeepStrictEqual(parsed, candidate));
  } catch {
    return false;
  }
}

export function toCallOutcome({ content, structuredContent, isError }: ToolResult): CallOutcome {
  const blocks = Array.isArray(content) ? content.filter(isJsonObject) : [];
  const texts = blocks.map(extractText);
  if (structuredContent !== undefined && !texts.some((text) => containsData(text, structuredContent))) {
    texts.push(JSON.stringify(structuredContent));
  }
  const [output, failed] = [texts.join('\n'), isError === true];
  // Neither API has a flag for a failed call.
  return { output: failed && !output.startsWith('Error') ? `Error: ${output}` : output, failed };
}
