// Everything that a stored install connects to. Its URLs are stored encrypted, so the port is fixed.
import { once } from 'node:events';
import type { Server } from 'node:http';
import { MATH_TOOLS, startUpstreams } from '@toolgate/testkit';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import express from 'express';

const PORT = 24_815;
export const ORIGIN = `http://127.0.0.1:${PORT}`;

/** The embedded and cluster suites may run at once, and then take turns on the port. */
const listenRetryPolicy = retry(
  handleWhen((error: NodeJS.ErrnoException) => error.code === 'EADDRINUSE'),
  { maxAttempts: 200, backoff: new ConstantBackoff(500) },
);

export async function startMockServices() {
  const upstreams = await startUpstreams({ math: MATH_TOOLS, notes: MATH_TOOLS, pinned: MATH_TOOLS });
  const state = { registrationCount: 0, embeddedTexts: [] as string[], authorizationByPath: new Map() };
  const app = express().use(express.json(), ({ path, headers }, _response, next) => {
    state.authorizationByPath.set(path, headers.authorization);
    next();
  });

  app.post('/mcp/:server', async ({ params, headers, body }, response) => {
    if (params.server === 'notes' && !headers.authorization) {
      response.status(401).set('www-authenticate', `Bearer resource_metadata="${ORIGIN}/resource"`).end();
      return;
    }
    const forwardedHeaders = Object.entries(headers).filter(([name]) =>
      /^(mcp-|accept$|content-type|authorization)/.test(name),
    );
    const reply = await fetch(upstreams.url(params.server), {
      method: 'POST',
      headers: forwardedHeaders as [string, string][],
      body: JSON.stringify(body),
    });
    response
      .status(reply.status)
      .type(reply.headers.get('content-type') ?? 'text')
      .send(await reply.text());
  });
  app.get(
    '/resource',
    (_request, response) => void response.json({ resource: `${ORIGIN}/mcp/notes`, authorization_servers: [ORIGIN] }),
  );
  app.get('/.well-known/oauth-authorization-server', (_request, response) => {
    response.json({
      issuer: ORIGIN,
      authorization_endpoint: `${ORIGIN}/authorize`,
      token_endpoint: `${ORIGIN}/token`,
      registration_endpoint: `${ORIGIN}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    });
  });
  app.post('/register', ({ body }, response) => {
    state.registrationCount++;
    response.status(201).json({ ...body, client_id: 'registered-client', client_secret: 'registered-secret' });
  });
  app.post(
    '/token',
    (_request, response) => void response.json({ access_token: 'account-token', token_type: 'Bearer' }),
  );
  app.get('/api/stock/:sku', ({ params }, response) => void response.json({ sku: params.sku, count: 12 }));
  app.post('/agent', ({ body }, response) => {
    const result = { kind: 'task', id: 'task-1', contextId: 'context-1', status: { state: 'completed' } };
    response.json({ jsonrpc: '2.0', id: body.id, result });
  });
  app.post('/v1/responses', (_request, response) => void response.json({ id: 'resp_1', output: [] }));
  app.post('/v1/embeddings', ({ body }, response) => {
    state.embeddedTexts.push(...body.input);
    const embedText = (text: string) => 'aeioumnt'.split('').map((letter) => text.split(letter).length);
    response.json({ data: body.input.map((text: string) => ({ embedding: embedText(text) })) });
  });

  const server: Server = await listenRetryPolicy.execute(async () => {
    const listener = app.listen(PORT, '127.0.0.1');
    await once(listener, 'listening');
    return listener;
  });
  async function close() {
    server.closeAllConnections();
    await Promise.all([server[Symbol.asyncDispose](), upstreams.close()]);
  }
  return { upstreams, state, close };
}
