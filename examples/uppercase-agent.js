// A minimal A2A 0.3 agent that repeats each message in uppercase.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const port = Number(process.env.PORT ?? 3002);
const card = {
  protocolVersion: '0.3.0',
  name: 'Uppercase',
  description: 'Converts text to capital letters',
  version: '1.0.0',
  url: `http://localhost:${port}/`,
  capabilities: {},
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [],
};

function handleRpcRequest({ id, method, params }) {
  if (method !== 'message/send') return { jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } };
  const parts = params.message.parts
    .filter(({ kind }) => kind === 'text')
    .map(({ text }) => ({ kind: 'text', text: text.toUpperCase() }));
  return { jsonrpc: '2.0', id, result: { kind: 'message', role: 'agent', messageId: randomUUID(), parts } };
}

async function handleHttpRequest(request, response) {
  try {
    const body = request.method === 'POST' ? handleRpcRequest(await json(request)) : card;
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  } catch {
    response.writeHead(400).end('The request body must be an A2A JSON-RPC request.');
  }
}

createServer((request, response) => void handleHttpRequest(request, response)).listen(port, 'localhost', () => {
  console.log(`Listening on ${card.url}`);
});
