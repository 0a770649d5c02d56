// Ratel at its quickest: one long-lived session, with JSON answers.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { buildGatewayFromConfig, createMcpServer, parseConfig } from '@ratel-ai/mcp-server';

const servers = Object.entries(JSON.parse(readFileSync('servers.json', 'utf8')));
const mcpServers = Object.fromEntries(servers.map(([name, { url }]) => [name, { type: 'http', url }]));
const { catalog, upstreamServers } = await buildGatewayFromConfig(parseConfig({ mcpServers }));
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, enableJsonResponse: true });
await createMcpServer(catalog, { name: 'ratel', version: '0', transport, upstreamServers });

createServer((request, response) => {
  void json(request).then((body) => transport.handleRequest(request, response, body));
}).listen(Number(process.argv[2]), '127.0.0.1');
