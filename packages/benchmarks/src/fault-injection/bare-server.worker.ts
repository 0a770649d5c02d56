// A stdio server without the SDK, so that dozens start quickly. `hold` never responds, and `count` shows its state.
import { createInterface } from 'node:readline';

interface Message {
  id?: string | number;
  method: string;
  params?: { name?: string };
}

const TOOLS = ['hold', 'count'].map((name) => ({ name, inputSchema: { type: 'object' } }));
const SERVER_INFO = { name: 'bare', version: '1.0.0' };
let callCount = 0;

function createResult(method: string): object {
  if (method === 'initialize')
    return { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: SERVER_INFO };
  if (method === 'tools/list') return { tools: TOOLS };
  return method === 'tools/call' ? { content: [{ type: 'text', text: String(++callCount) }] } : {};
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line) as Message;
  if (id !== undefined && params?.name !== 'hold')
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: createResult(method) }));
}
