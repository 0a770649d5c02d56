import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, Server, type CallToolResult, type Tool } from '@modelcontextprotocol/server';

const BODY_LIMIT_OPTIONS = { maxRequestBodySize: 64 * 1024 * 1024 };

type Arguments = Record<string, unknown>;

export interface FixtureTool extends Partial<Tool> {
  name: string;
  /** Without it, the tool returns `<server>/<tool>`. */
  run?(args: Arguments): CallToolResult | Promise<CallToolResult>;
}

export interface Upstreams {
  /** The tools of each server. A change shows in the next listing. */
  servers: Record<string, FixtureTool[]>;
  /** The `mcp_servers` block for all of them. */
  config: Record<string, { url: string }>;
  calls: { server: string; tool: string; args: Arguments; headers: IncomingHttpHeaders }[];
  url(server: string): string;
  close(): Promise<void>;
}

export function createTextResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

const TWO_NUMBERS: Tool['inputSchema'] = {
  type: 'object',
  properties: { a: { type: 'number' }, b: { type: 'number' } },
  required: ['a', 'b'],
};

export const MATH_TOOLS: FixtureTool[] = [
  {
    name: 'add',
    description: 'Add two numbers',
    inputSchema: TWO_NUMBERS,
    run: ({ a, b }) => createTextResult(String(Number(a) + Number(b))),
  },
  {
    name: 'multiply',
    description: 'Multiply two numbers',
    inputSchema: TWO_NUMBERS,
    run: ({ a, b }) => createTextResult(String(Number(a) * Number(b))),
  },
];

/** Stateless MCP servers on the official SDK, for legacy and modern clients, each at `/<name>` on one loopback port. */
export async function startUpstreams(servers: Upstreams['servers']): Promise<Upstreams> {
  const calls: Upstreams['calls'] = [];

  const handler = createMcpHandler(({ requestInfo }) => {
    const name = decodeURIComponent(new URL(requestInfo?.url ?? '').pathname.slice(1));
    const tools = servers[name] ?? [];
    const server = new Server({ name, version: '1.0.0' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => ({
      tools: tools.map((tool) => ({ inputSchema: { type: 'object' as const }, ...tool, run: undefined })),
    }));
    server.setRequestHandler('tools/call', ({ params: { name: tool, arguments: args = {} } }) => {
      calls.push({ server: name, tool, args, headers: Object.fromEntries(requestInfo?.headers ?? []) });
      return tools.find((candidate) => candidate.name === tool)?.run?.(args) ?? createTextResult(`${name}/${tool}`);
    });
    return server;
  }, BODY_LIMIT_OPTIONS);

  const handle = toNodeHandler(handler, BODY_LIMIT_OPTIONS);
  const http = createServer((request, response) => void handle(request, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = (name: string): string =>
    `http://127.0.0.1:${(http.address() as AddressInfo).port}/${encodeURIComponent(name)}`;
  return {
    servers,
    config: Object.fromEntries(Object.keys(servers).map((name) => [name, { url: url(name) }])),
    calls,
    url,
    async close() {
      http.closeAllConnections();
      await http[Symbol.asyncDispose]();
    },
  };
}
