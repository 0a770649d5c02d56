// Serves the echo tools at /json and, answering in SSE, at /events.
// /catalog/<first>/<count> has that stretch of the corpus.
// /api is a plain HTTP API with the same echo tool.
// /agent is an A2A agent that repeats the message.
// A POST to /shift moves every stretch along by its length, so that the next listing changes whole.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { generateTools, type CorpusTool } from '../corpus/corpus.ts';
import { createResponse, createEchoResponse, ECHO_TOOLS, type Message } from './responses.ts';
import { sendCompletion } from './model.ts';

const API_DOCUMENT = JSON.stringify({
  openapi: '3.1.0',
  paths: { '/echo/{text}': { get: { operationId: 'echo', summary: 'Echo a text' } } },
});

const stream = generateTools(process.argv[2] ?? '');
const corpus: CorpusTool[] = [];
let shifts = 0;

function getTools(path: string): CorpusTool[] {
  const [, kind, first, count] = path.split('/');
  if (kind !== 'catalog') return ECHO_TOOLS;
  const start = Number(first) + shifts * Number(count);
  while (corpus.length < start + Number(count)) corpus.push(stream.next().value);
  return corpus.slice(start, start + Number(count));
}

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  const path = request.url ?? '';
  let body = '';
  request.setEncoding('utf8').on('data', (chunk: string) => (body += chunk));
  request.on('end', () => {
    if (path === '/api/openapi.json') return response.end(API_DOCUMENT);
    if (path.startsWith('/api/'))
      return response.setHeader('content-type', 'application/json').end(JSON.stringify({ path }));
    if (request.method !== 'POST') return response.writeHead(405).end();
    if (path === '/v1/chat/completions') return sendCompletion(body, response);
    if (path === '/agent') return response.setHeader('content-type', 'application/json').end(createEchoResponse(body));
    if (path === '/shift') return response.end(String(++shifts));
    const reply = createResponse(JSON.parse(body) as Message, getTools(path));
    if (!reply) return response.writeHead(202).end();
    if (path === '/events')
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`event: message\ndata: ${reply}\n\n`);
    return response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(reply) })
      .end(reply);
  });
});
server.listen(0, '127.0.0.1', () =>
  console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
