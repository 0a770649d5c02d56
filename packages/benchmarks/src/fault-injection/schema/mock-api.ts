import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

const DOCUMENT = {
  openapi: '3.1.0',
  info: { title: 'Depot', version: '1' },
  paths: {
    '/stock/{sku}': {
      post: {
        operationId: 'stock',
        parameters: ['path', 'query', 'header', 'cookie'].map((location) => ({
          name: location === 'path' ? 'sku' : location,
          in: location,
          required: location === 'path',
          schema: {},
        })),
        requestBody: { content: { 'application/json': { schema: {} } } },
      },
    },
  },
};
const message = { role: 'assistant', content: 'Hi' };
const choice = { index: 0, finish_reason: 'stop' };
const response = { id: 'resp_1', object: 'response', status: 'completed', output: [] };

const RESPONSES: Record<string, { whole: object; events?: (object | string)[] }> = {
  '/openapi.json': { whole: DOCUMENT },
  '/v1/chat/completions': {
    whole: { id: 'chat_1', object: 'chat.completion', choices: [{ ...choice, message }] },
    events: [{ id: 'chat_1', object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] }, '[DONE]'],
  },
  '/v1/responses': {
    whole: response,
    events: ['created', 'completed'].map((step) => ({ type: `response.${step}`, response })),
  },
};

/** Starts a mock that serves as a model provider and as an OpenAPI upstream. Returns its URL. */
export async function startMockApi(stack: AsyncDisposableStack): Promise<string> {
  const server = createServer((request, httpResponse) => {
    void text(request).then((body) => {
      const { whole, events } = RESPONSES[request.url ?? ''] ?? { whole: { units: 3 } };
      if (!events || !body.includes('"stream":true'))
        return httpResponse.setHeader('content-type', 'application/json').end(JSON.stringify(whole));
      const frames = events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
      return httpResponse.setHeader('content-type', 'text/event-stream').end(frames.join(''));
    });
  });
  await once(stack.use(server).listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
