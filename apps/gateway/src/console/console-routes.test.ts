import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { fastify } from 'fastify';
import { expect, test } from 'vitest';
import { registerConsoleRoutes } from './console-routes.ts';

function serveBuild() {
  const buildDirectory = createTempDirectory();
  mkdirSync(join(buildDirectory, 'assets'));
  writeFileSync(join(buildDirectory, 'index.html'), '<meta nonce="__CSP_NONCE__">');
  writeFileSync(join(buildDirectory, 'assets', 'app.js'), '1');
  return fastify().register(registerConsoleRoutes, { buildDirectory });
}

test('each page gets a policy with a unique nonce', async () => {
  const server = serveBuild();
  const pages = await Promise.all(['/ui', '/ui/keys?add=1'].map((path) => server.inject(path)));
  const nonces = pages.map(({ body }) => /nonce="(.+)"/.exec(body)?.[1]);
  expect(new Set(nonces).size).toBe(2);
  for (const [index, { headers }] of pages.entries()) {
    expect(headers['content-security-policy']).toContain(
      `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonces[index]}'`,
    );
    expect(headers['content-security-policy']).not.toContain('unsafe');
    expect(headers['cache-control']).toBe('no-store');
  }
});

test('assets are cached as immutable, and a missing asset returns 404', async () => {
  const server = serveBuild();
  expect((await server.inject('/ui/assets/app.js')).headers['cache-control']).toContain('immutable');
  expect((await server.inject('/ui/assets/gone.js')).statusCode).toBe(404);
});

test('without a build the server starts, and the page names the build command', async () => {
  const server = fastify().register(registerConsoleRoutes, { buildDirectory: join(createTempDirectory(), 'absent') });
  expect((await server.inject('/ui/')).body).toContain('npm run build');
});
