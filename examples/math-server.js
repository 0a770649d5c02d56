import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const inputSchema = z.object({ a: z.number(), b: z.number() });
const annotations = { readOnlyHint: true };
const text = (value) => ({ content: [{ type: 'text', text: String(value) }], isError: false });

serveStdio(() => {
  const server = new McpServer({ name: 'math', version: '1.0.0' });
  server.registerTool('add', { description: 'Add two numbers', inputSchema, annotations }, ({ a, b }) => text(a + b));
  server.registerTool('multiply', { description: 'Multiply two numbers', inputSchema, annotations }, ({ a, b }) =>
    text(a * b),
  );
  return server;
});
