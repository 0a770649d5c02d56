import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { IdentityProvider } from './identity-provider.ts';
import { createTextResult } from './upstreams.ts';

export interface PersonalUpstream {
  url: string;
  /** Every bearer token that it received. */
  tokens: Set<string>;
  /** Tokens that it rejects with 401, although the provider considers them valid. */
  rejectedTokens: Set<string>;
  close(): Promise<void>;
}

/** An MCP server behind OAuth. Its one tool, `whoami`, returns the account that the token belongs to. */
export async function startPersonalUpstream(provider: IdentityProvider): Promise<PersonalUpstream> {
  const [tokens, rejectedTokens] = [new Set<string>(), new Set<string>()];
  const handle = toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const account = requestInfo?.headers.get('x-account') ?? '';
      const server = new Server({ name: 'notes', version: '1.0.0' }, { capabilities: { tools: {} } });
      const tool = {
        name: 'whoami',
        description: `Name the notes account of ${account}`,
        inputSchema: { type: 'object' as const },
      };
      server.setRequestHandler('tools/list', () => ({ tools: [tool] }));
      server.setRequestHandler('tools/call', () => createTextResult(account));
      return server;
    }),
  );

  async function handleRequest(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.url === '/metadata') {
      const metadata = { resource: url, authorization_servers: [provider.url], scopes_supported: ['notes'] };
      return response.setHeader('content-type', 'application/json').end(JSON.stringify(metadata));
    }
    const token = request.headers.authorization?.replace('Bearer ', '');
    if (token) tokens.add(token);
    const account = token && !rejectedTokens.has(token) && (await provider.getTokenSubject(token, url));
    if (!account)
      return response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/metadata"` }).end();
    request.headers['x-account'] = account;
    return handle(request, response);
  }

  const http = createServer((request, response) => void handleRequest(request, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const url = `${origin}/notes`;
  return {
    url,
    tokens,
    rejectedTokens,
    async close() {
      http.closeAllConnections();
      await http[Symbol.asyncDispose]();
    },
  };
}
