import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Script {
  tools?: any[];
  /** The tools for each `authorization` header value. Any other value gets 401. */
  byCredential?: Record<string, any[]>;
  pageSize?: number;
  failingPage?: number;
  silent?: boolean;
  failingTools?: string[];
  listings?: number;
}

export const createTool = (name: string, description = '', overrides = {}) => ({
  name,
  description,
  inputSchema: { type: 'object' },
  ...overrides,
});

/** Starts stateful MCP servers at `/<name>`. They use no SDK, so that they can send invalid responses. */
export async function startScriptedUpstreams(scripts: Record<string, Script>) {
  const streams = new Map<ServerResponse, string>();

  function handleRequest(name: string, { method, params }: any, tools: any[]) {
    const script = scripts[name]!;
    if (method === 'initialize') {
      const serverInfo = { name, version: '1' };
      return { result: { protocolVersion: '2025-06-18', capabilities: { tools: { listChanged: true } }, serverInfo } };
    }
    if (method === 'tools/call') {
      const isError = script.failingTools?.includes(params.name) ?? false;
      return { result: { content: [{ type: 'text', text: `${name}/${params.name}` }], isError } };
    }
    if (method !== 'tools/list') return { error: { code: -32601, message: 'Method not found' } };
    const [page, size] = [Number(params?.cursor ?? 0), script.pageSize ?? 1_000];
    if (page === 0) script.listings = (script.listings ?? 0) + 1;
    if (page === script.failingPage) return { error: { code: -32603, message: 'The page is gone' } };
    const nextCursor = (page + 1) * size < tools.length ? String(page + 1) : undefined;
    return { result: { tools: tools.slice(page * size, (page + 1) * size), nextCursor } };
  }

  const http = createServer((request, response) => {
    const name = new URL(request.url!, 'http://upstream').pathname.split('/')[1]!;
    const script = scripts[name];
    if (script?.silent) return;
    if (!script) return void response.writeHead(404).end();
    const tools = script.byCredential ? script.byCredential[request.headers.authorization ?? ''] : (script.tools ?? []);
    if (!tools) return void response.writeHead(401).end();
    if (request.method === 'DELETE') return void response.end();
    if (request.method === 'GET') {
      streams.set(
        response.on('close', () => streams.delete(response)),
        name,
      );
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    }
    void json(request).then((message: any) => {
      if (message.id === undefined) return void response.writeHead(202).end();
      const session = message.method === 'initialize' && { 'mcp-session-id': randomUUID() };
      response.writeHead(200, { 'content-type': 'application/json', ...session });
      response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...handleRequest(name, message, tools) }));
    });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');

  return {
    url: (name: string) => `http://127.0.0.1:${(http.address() as AddressInfo).port}/${name}`,
    hasSubscriber: (name: string) => [...streams.values()].includes(name),
    notifyListChanged(name: string) {
      const event = `data: ${JSON.stringify({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' })}\n\n`;
      for (const [stream, server] of streams) if (server === name) stream.write(event);
    },
    async close() {
      http.closeAllConnections();
      await http[Symbol.asyncDispose]();
    },
  };
}
