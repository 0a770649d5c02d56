import { Controller, Get, Module } from '@nestjs/common';
import { parseConfig, Settings } from '@toolgate/config';
import { EncryptionService } from '@toolgate/encryption';
import { ToolgateError } from '@toolgate/contracts';
import { Bus, ChangeFeedRegistry, InProcessTransport } from '@toolgate/messaging';
import { createLogger } from '@toolgate/telemetry';
import { createTempDirectory } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { GatewayModule } from './app.module.ts';
import { createGatewayApp } from './gateway.ts';

const VALID_KEY = 'sk-valid';

class UndeclaredController {
  getSecret() {
    return 'secret';
  }
}
Controller()(UndeclaredController);
const { prototype } = UndeclaredController;
Get('undeclared/controller')(prototype, 'getSecret', Object.getOwnPropertyDescriptor(prototype, 'getSecret'));

class TestModule {}
Module({ imports: [GatewayModule], controllers: [UndeclaredController] })(TestModule);

async function authenticate({ key }, access = 'key') {
  if (key !== VALID_KEY) throw new ToolgateError('unknown_key', 'Unknown key');
  if (access !== 'key') throw new ToolgateError('forbidden', `Requires ${access}`);
  return { id: 'id', rootId: 'id', limits: [] };
}

const logger = createLogger('silent');
const transport = new InProcessTransport(logger);
const bus = new Bus(transport);
const runtime: any = {
  transport,
  bus,
  logger,
  feeds: new ChangeFeedRegistry(bus, () => 1_000),
  authenticator: { authenticate },
  settings: new Settings('config.yaml', parseConfig('', 'config.yaml').config),
  deployment: { version: '1.0.0', root: createTempDirectory() },
  encryption: new EncryptionService('secret'),
};
const app = await createGatewayApp(runtime, TestModule);
app.useLogger(false);
const server = app.getHttpAdapter().getInstance();
const routes: any[] = [];
server.addHook('onRoute', (route) => void routes.push(route));
server.get('/undeclared/plugin', () => 'secret');
await app.init();
await server.ready();
afterAll(() => app.close());

const listRoutes = (access) =>
  [
    ...new Set(
      routes
        .filter(({ config, method }) => config?.access === access && method !== 'HEAD')
        .map(({ method, url }) => `${method} ${url}`),
    ),
  ].toSorted();
const getWithKey = (url) => server.inject({ url, headers: { authorization: `Bearer ${VALID_KEY}` } });

test('only these routes are public', () => {
  expect(listRoutes('public')).toEqual([
    'GET /',
    'GET /.well-known/oauth-protected-resource',
    'GET /.well-known/oauth-protected-resource/*',
    'GET /docs',
    'GET /docs/json',
    'GET /docs/static/index.html',
    'GET /docs/static/swagger-initializer.js',
    'GET /docs/yaml',
    'GET /health/liveliness',
    'GET /health/liveness',
    'GET /health/readiness',
    'GET /openapi.json',
    'GET /sso',
    'GET /ui',
    'GET /ui/*',
    'HEAD,GET /docs/static/*',
    'HEAD,GET /ui/assets/*',
    'POST /sso/finish',
    'POST /sso/renew',
    'POST /sso/start',
  ]);
});

test('every route of the gateway declares its access', () => {
  expect(listRoutes(undefined)).toEqual(['GET /undeclared/controller', 'GET /undeclared/plugin']);
  expect(listRoutes('key')).toContain('POST /key/generate');
});

test.each(['/undeclared/controller', '/undeclared/plugin'])('%s is denied with and without a key', async (url) => {
  const response = await getWithKey(url);
  expect([response.statusCode, response.body]).toEqual([403, expect.stringContaining('no access declaration')]);
  expect((await server.inject(url)).statusCode).toBe(401);
});

test('the guard enforces the role that a route declares', async () => {
  expect((await getWithKey('/metrics')).json().error.message).toBe('Requires viewer');
});

test.each(['/mcp', '/key/generate'])('%s verifies the key before it parses the body', async (url) => {
  const post = (key) => server.inject({ method: 'POST', url, body: '{', headers: { authorization: `Bearer ${key}` } });
  expect([(await post('sk-unknown')).statusCode, (await post(VALID_KEY)).statusCode]).toEqual([401, 400]);
});
