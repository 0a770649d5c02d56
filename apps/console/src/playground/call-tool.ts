import { parseJson, type JsonObject } from '@toolgate/json';
import { http } from '../api/client.ts';
import type { Session } from '../session/session.ts';

export interface TimedCallResult {
  result: { content?: JsonObject[]; structuredContent?: unknown; isError?: boolean };
  durationMs: number;
}

export async function callTool(session: Session, name: string, args: unknown): Promise<TimedCallResult> {
  const body = session.mcp_tool_search_enabled
    ? { name: 'mcp_tool_call', arguments: { tool_name: name, arguments: args } }
    : { name, arguments: args };
  const started = performance.now();
  // `parseJson` preserves the digits of large numbers, which the default JSON parsing would round.
  const { data = '' } = await http.POST('/mcp-rest/tools/call', { body, parseAs: 'text' });
  return { result: parseJson(data) as TimedCallResult['result'], durationMs: performance.now() - started };
}
