// A stdio server with state, which is lost with the executor that started it.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

let count = 0;

serveStdio(() => {
  const server = new McpServer({ name: 'counter', version: '1.0.0' });
  server.registerTool('next', { description: 'Count' }, () => ({ content: [{ type: 'text', text: String(++count) }] }));
  return server;
});
