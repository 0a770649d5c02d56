import { validate } from '@readme/openapi-parser';
import { startToolgate } from '@toolgate/testkit';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { request } from 'undici';
import { afterAll, describe, expect, test } from 'vitest';

const gateway = await startToolgate({
  config: { toolgate: { allowed_origins: ['https://app.example'], limits: { request_bytes: 10_000 } } },
});
afterAll(() => gateway.stop());

test('health routes need no key', async () => {
  expect((await gateway.get('/health/liveliness', { key: null })).status).toBe(200);
  expect((await gateway.get('/health/readiness', { key: null })).body.status).toBe('healthy');
});

describe('the API reference', () => {
  test('is a valid OpenAPI document with a page to browse it', async () => {
    expect(await validate((await gateway.get('/openapi.json', { key: null })).body)).toMatchObject({ valid: true });
    expect((await gateway.get('/docs', { key: null })).text).toContain('<title>Toolgate API</title>');
  });

  test('describes the errors that keep the shape of a relayed protocol', async () => {
    const { paths, components } = (await gateway.get('/openapi.json')).body;
    const allows = (path, body) => {
      const { content } = { ...components.responses.Error, ...paths[path].post.responses.default };
      return new Ajv2020({ strict: false }).validate(content['application/json'].schema, body);
    };
    const { body: rpcError } = await gateway.post('/a2a/any', {});
    const { body: ownError } = await gateway.post('/a2a/any', {}, { key: null });
    const providerError = { error: { message: 'Slow down', type: 'requests', param: null, code: null } };

    expect(rpcError.error.code).toBe(-32_600);
    expect([rpcError, ownError, providerError].map((body) => allows('/a2a/{agent}', body))).toEqual([
      true,
      true,
      false,
    ]);
    expect(['/v1/chat/completions', '/v1/responses'].map((path) => allows(path, providerError))).toEqual([true, true]);
    expect(allows('/key/generate', rpcError)).toBe(false);
  });

  test('lists only routes that exist and that reject a request with no key', async () => {
    const { paths } = (await gateway.get('/openapi.json')).body;
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method, path]),
    );
    const open = [];
    for (const [method, path] of routes) {
      const { status } = await gateway.request(method.toUpperCase(), path.replaceAll(/\{\w+\}/g, 'x'), { key: null });
      if (status !== 401) open.push(`${method} ${path}: ${status}`);
    }
    expect(routes).toContainEqual(['post', '/key/generate']);
    expect(routes).toContainEqual(['post', '/mcp-rest/tools/call']);
    expect(open).toEqual([]);
  });
});

describe('keys', () => {
  test.each([
    { 'x-litellm-api-key': 'KEY', authorization: 'Bearer sk-other' },
    { 'x-litellm-api-key': 'Bearer KEY' },
    { authorization: 'bearer KEY' },
    { 'x-api-key': 'KEY' },
    { 'api-key': 'KEY' },
  ])('are read from %j', async (template) => {
    const headers = JSON.parse(JSON.stringify(template).replace('KEY', gateway.masterKey));
    expect((await gateway.post('/key/generate', {}, { key: null, headers })).status).toBe(200);
  });

  test.each([
    [{}, 'No api key passed in.'],
    [{ authorization: 'sk-test-master-key' }, 'Malformed API Key'],
    [{ authorization: 'Bearer sk-unknown' }, 'Invalid proxy server token passed'],
  ])('%j is rejected in the envelope of LiteLLM', async (headers, message) => {
    const { status, body } = await gateway.post('/key/generate', {}, { key: null, headers });
    expect([status, body.error]).toMatchObject([401, { message: expect.stringContaining(message), code: '401' }]);
  });
});

describe('bodies', () => {
  test.each(['application/x-www-form-urlencoded', 'text/plain'])('sent as %s are read as JSON', async (type) => {
    const reply = await gateway.post('/key/generate', `\uFEFF{"key_alias":"${type}"}`, {
      headers: { 'content-type': type },
    });
    expect(reply.body.key_alias).toBe(type);
  });

  test.each([
    ['malformed', '{"key_alias":', 400, 'not valid JSON'],
    ['an array', '[]', 400, 'must be a JSON object'],
    ['too deep', `{"metadata":${'['.repeat(200)}${']'.repeat(200)}}`, 400, 'toolgate.limits.json_depth'],
    ['too large', `{"key_alias":"${'x'.repeat(10_000)}"}`, 413, 'toolgate.limits.request_bytes'],
    ['mistyped', '{"object_permission":{"mcp_servers":"math"}}', 422, 'object_permission.mcp_servers'],
  ])('that are %s get an error that names the cause', async (_name, body, status, message) => {
    const reply = await gateway.post('/key/generate', body);
    expect([reply.status, reply.body.error.message]).toEqual([status, expect.stringContaining(message)]);
  });
});

test.each([
  [{ origin: 'https://other.example' }, 403],
  [{ origin: 'null' }, 403],
  [{ host: 'rebound.example', origin: 'http://rebound.example' }, 403],
  [{ origin: 'https://app.example' }, 200],
  [{ origin: 'http://localhost:6274' }, 200],
])('a browser that sends %j gets %i', async (headers, status) => {
  const response = await request(`${gateway.url}/health/liveliness`, { headers });
  await response.body.dump();
  expect(response.statusCode).toBe(status);
});

test('an allowed origin passes a preflight, which carries no key', async () => {
  const headers = { origin: 'https://app.example', 'access-control-request-method': 'POST' };
  const reply = await gateway.request('OPTIONS', '/mcp', { key: null, headers });
  expect([reply.status, reply.headers.get('access-control-allow-origin')]).toEqual([204, 'https://app.example']);
});
