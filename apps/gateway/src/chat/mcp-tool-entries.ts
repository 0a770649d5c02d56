import { parseRequest, ToolgateError } from '@toolgate/contracts';
import { ToolFilterSchema, createToolMatcher, type SelectedTool, type ToolFilter } from '@toolgate/contracts/chat';
import type { JsonObject } from '@toolgate/json';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { createToolRequestContext, type ToolRequestContext } from '../tools/tool-request-context.ts';

const GATEWAY_URL_PATTERN = /^(?:litellm_proxy|toolgate)(?:\/|$)/;
const SERVER_URL_PATTERN = /^\w+(?:\/mcp(?:\/(?<servers>[^/]+))?)?\/?$/;

const McpToolEntrySchema = z.object({
  server_url: z
    .string()
    .regex(SERVER_URL_PATTERN, 'Invalid input: expected litellm_proxy or litellm_proxy/mcp/<server>'),
  server_label: z.string().nullish(),
  headers: z.record(z.string(), z.string()).nullish(),
  allowed_tools: z
    .union([
      ToolFilterSchema.shape.tool_names
        .unwrap()
        .unwrap()
        .transform((tool_names) => ({ tool_names })),
      ToolFilterSchema,
    ])
    .nullish(),
  require_approval: z
    .union([
      z.enum(['always', 'never']),
      z.strictObject({ always: ToolFilterSchema.nullish(), never: ToolFilterSchema.nullish() }),
    ])
    .nullish(),
});

/** An `mcp` entry in a request's `tools` whose `server_url` refers to this gateway. */
export interface McpToolEntry {
  label: string;
  toolContext: ToolRequestContext;
  filter: ToolFilter | undefined;
  /** Returns whether the gateway runs `tool`. Otherwise the call is returned to the client. */
  runsInGateway(tool: SelectedTool): boolean;
}

export function isGatewayEntry({ type, server_url }: JsonObject): boolean {
  return type === 'mcp' && typeof server_url === 'string' && GATEWAY_URL_PATTERN.test(server_url);
}

function createAutoRunPredicate(
  approval: z.infer<typeof McpToolEntrySchema>['require_approval'],
): McpToolEntry['runsInGateway'] {
  if (!approval || typeof approval === 'string') return () => approval === 'never';
  const [never, always] = [approval.never, approval.always].map((filter) => filter && createToolMatcher(filter));
  return (tool) => Boolean(never?.(tool, tool.readOnly)) && !always?.(tool, tool.readOnly);
}

export function parseEntries(
  { caller, headers }: FastifyRequest,
  tools: JsonObject[],
  maxCount: number,
): McpToolEntry[] {
  const entries = tools.filter(isGatewayEntry);
  if (entries.length > maxCount) {
    const message = `The request has ${entries.length} mcp entries, and toolgate.chat.max_entries is ${maxCount}.`;
    throw new ToolgateError('too_large', message, { param: 'tools' });
  }
  return entries.map((rawValue) => {
    const entry = parseRequest(McpToolEntrySchema, rawValue);
    const entryHeaders = Object.entries(entry.headers ?? {}).map(
      ([name, value]) => [name.toLowerCase(), value] as const,
    );
    const servers = SERVER_URL_PATTERN.exec(entry.server_url)?.groups?.servers;
    return {
      label: entry.server_label ?? 'toolgate',
      toolContext: createToolRequestContext(
        { caller, headers: { ...headers, ...Object.fromEntries(entryHeaders) } },
        servers,
      ),
      filter: entry.allowed_tools ?? undefined,
      runsInGateway: createAutoRunPredicate(entry.require_approval),
    };
  });
}
