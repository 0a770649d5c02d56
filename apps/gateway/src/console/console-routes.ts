import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fastifyStatic from '@fastify/static';
import { ToolgateError } from '@toolgate/contracts';
import type { FastifyPluginAsync, FastifyReply } from 'fastify';
import { declarePublicRoutes } from '../http/route-access.ts';

/** The console build writes this placeholder wherever the CSP nonce must be inserted. */
const NONCE_PLACEHOLDER = '__CSP_NONCE__';

function createContentSecurityPolicy(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    // The component library writes its theme into style elements.
    `style-src 'self' 'nonce-${nonce}'`,
    "connect-src 'self'",
    "font-src 'self'",
    // Tool results hold images and audio as base64.
    "img-src 'self' data:",
    'media-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

async function sendPage(buildDirectory: string, reply: FastifyReply): Promise<FastifyReply> {
  const page = await readFile(join(buildDirectory, 'index.html'), 'utf8').catch((cause: unknown) => {
    throw new ToolgateError('not_found', 'The console is not built. Run `npm run build`.', { cause });
  });
  const nonce = randomBytes(16).toString('base64');
  return reply
    .type('text/html; charset=utf-8')
    .headers({ 'content-security-policy': createContentSecurityPolicy(nonce), 'cache-control': 'no-store' })
    .send(page.replaceAll(NONCE_PLACEHOLDER, nonce));
}

/** Serves the console at `/ui`. The static files are public; the data comes from API routes that require a key. */
export const registerConsoleRoutes: FastifyPluginAsync<{ buildDirectory: string }> = async (
  server,
  { buildDirectory },
) => {
  declarePublicRoutes(server);
  server.addHook('onRequest', async (_request, reply) => {
    reply.headers({ 'x-content-type-options': 'nosniff', 'referrer-policy': 'same-origin' });
  });

  // Asset file names contain a content hash, so they can be cached as immutable.
  await server.register(fastifyStatic, {
    root: join(buildDirectory, 'assets'),
    prefix: '/ui/assets/',
    decorateReply: false,
    suppressWarning: true,
    index: false,
    immutable: true,
    maxAge: '1y',
  });
  server.get('/', (_request, reply) => reply.redirect('/ui/'));
  for (const path of ['/ui', '/ui/*']) server.get(path, (_request, reply) => sendPage(buildDirectory, reply));
};
