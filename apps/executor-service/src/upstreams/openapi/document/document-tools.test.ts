import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseJson } from '@toolgate/json';
import { describe, expect, test } from 'vitest';
import { compileSchema } from '../../../validation/compile-schema.ts';
import { readTools } from './document-tools.ts';

const SHOP_FILE = join(import.meta.dirname, '../../../../test/fixtures/shop.yaml');
const SHOP = readFileSync(SHOP_FILE, 'utf8');
const OPTIONS = { schemaCharacters: 40_000, maxTools: 100, sendsApiKey: true, fixed: { header: [], query: [] } };

async function read(document, options = {}) {
  const bytes = Buffer.isBuffer(document)
    ? document
    : Buffer.from(typeof document === 'string' ? document : JSON.stringify(document));
  const { pages, skippedOperations } = await readTools(bytes, { ...OPTIONS, ...options });
  const tools = Object.fromEntries(pages.flatMap((page) => parseJson(page) as any[]).map((tool) => [tool.name, tool]));
  return { tools, skippedOperations, text: pages.join('') };
}
const getBinding = (tool) => tool._meta['toolgate/http'];
const createPostOperation = (schema) => ({ post: { requestBody: { content: { 'application/json': { schema } } } } });
const listErrors = (tool, value) => compileSchema(JSON.stringify(tool.inputSchema))(value);

describe('OpenAPI 3', () => {
  test("makes a tool of each operation, under LiteLLM's name for it", async () => {
    const { tools } = await read(SHOP);
    expect(Object.keys(tools)).toEqual(['listorders', 'orders_create', 'getorder', 'cancelorder', 'uploadreceipt']);
    expect(tools.getorder).toMatchObject({ annotations: { readOnlyHint: true }, inputSchema: { required: ['id'] } });
    expect(tools.cancelorder.annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  });

  test('numbers repeated names, and names an operation that has no usable id', async () => {
    const paths = {
      '/a': { get: { operationId: 'x/y' }, put: { operationId: 'x.y' } },
      '/b/{id}': { get: { operationId: '注文' } },
    };
    const { tools } = await read({ openapi: '3.1.0', paths });
    expect(Object.keys(tools)).toEqual(['x_y', 'x_y_2', 'get__b__id_']);
    expect(tools.get__b__id_).toMatchObject({ description: 'GET /b/{id}', inputSchema: { required: ['id'] } });
  });

  test('writes a recursive 3.0 schema as JSON Schema, with its long numbers', async () => {
    const { tools, text } = await read(SHOP);
    expect(text).toContain('"maximum":9223372036854775807');
    expect(listErrors(tools.orders_create, { body: { item: 'tea', price: null, parts: [{ item: 'cup' }] } })).toEqual(
      [],
    );
    expect(listErrors(tools.orders_create, { body: { price: 0 }, item: 'tea' })).toEqual([
      'arguments must NOT have additional properties: "item"',
      "arguments.body must have required property 'item'",
      'arguments.body.price must be > 0',
    ]);
  });

  test('omits every header parameter that is a credential or a setting', async () => {
    const { tools } = await read(SHOP, { fixed: { header: ['x-tenant'], query: [] } });
    expect(Object.keys(tools.listorders.inputSchema.properties)).toEqual(['status', 'filter', 'X-Region']);
  });

  test('disambiguates parameters that share a name', async () => {
    const parameters = ['query', 'header'].flatMap((place) => ['id', 'body'].map((name) => ({ name, in: place })));
    const { tools } = await read({ openapi: '3.1.0', paths: { '/{id}': { ...createPostOperation({}), parameters } } });
    const names = Object.keys(tools.post___id_.inputSchema.properties);
    expect(names).toEqual(['id', 'query_id', 'query_body', 'header_id', 'header_body', 'body']);
  });

  test('truncates an exponentially growing schema to the budget, and still validates its top level', async () => {
    const next = (level) => ({ $ref: `#/components/schemas/${level + 1}` });
    const levels = Array.from({ length: 60 }, (_, level) => ({
      type: 'object',
      properties: { a: next(level), b: next(level) },
    }));
    const components = { schemas: Object.fromEntries([...levels, {}].entries()) };
    const { tools, text } = await read({
      openapi: '3.1.0',
      components,
      paths: { '/x': createPostOperation(next(-1)) },
    });
    expect(text.length).toBeLessThan(40_000);
    expect(listErrors(tools.post__x, { body: { a: { b: 1 } } })).toEqual(['arguments.body.a.b must be object']);
  });

  test('reads an upload whose schema is recursive', async () => {
    const self = { $ref: '#/components/schemas/Form' };
    const components = { schemas: { Form: { allOf: [self], properties: { scan: { format: 'binary' } } } } };
    const post = { requestBody: { content: { 'multipart/form-data': { schema: self } } } };
    const { tools } = await read({ openapi: '3.1.0', components, paths: { '/x': { post } } });
    expect(getBinding(tools.post__x).body.fields).toEqual([{ name: 'scan', file: true }]);
  });

  test('skips only the invalid operations, and reads nothing outside the document', async () => {
    const outside = `${pathToFileURL(SHOP_FILE).href}#/components/schemas/Order`;
    const paths = {
      '/good': { get: {} },
      '/a': createPostOperation({ $ref: outside }),
      '/b': createPostOperation({ $ref: '#/no' }),
      '/../c': { get: {} },
    };
    const { tools, skippedOperations } = await read({ openapi: '3.1.0', paths });
    expect(Object.keys(tools)).toEqual(['get__good']);
    expect(skippedOperations).toEqual([
      expect.stringContaining('is outside the document'),
      'POST /b: $ref #/no cannot be resolved within the document',
      'GET /../c: its path would escape the base URL',
    ]);
  });

  test('takes the address from a downloaded document only on its own origin', async () => {
    const location = { source: 's', documentOrigin: 'https://shop.test', documentPath: '/docs/api.yaml' };
    expect(getBinding((await read(SHOP, { location })).tools.getorder).origin.url).toBe('https://shop.test/v1');
    await expect(read(SHOP.replace('url: /v1', 'url: https://other.test'), { location })).rejects.toThrow(
      'a different origin',
    );
  });
});

test('Swagger 2: bodies, forms and collection formats', async () => {
  const { tools } = await read(`
swagger: 2.0
definitions:
  Pet: { type: object, required: [name], properties: { name: { type: string, x-nullable: true } } }
paths:
  /pets:
    get:
      parameters: [{ name: tags, in: query, type: array, items: { type: string }, collectionFormat: pipes }]
    post:
      parameters: [{ name: pet, in: body, required: true, schema: { $ref: '#/definitions/Pet' } }]
    put:
      consumes: [multipart/form-data]
      parameters: [{ name: photo, in: formData, type: file }]
`);
  expect(getBinding(tools.get__pets).parameters).toMatchObject([{ style: 'pipeDelimited', explode: false }]);
  expect(listErrors(tools.post__pets, { body: { name: null } })).toEqual([]);
  expect(listErrors(tools.post__pets, { body: {} })).toHaveLength(1);
  expect(getBinding(tools.put__pets).body).toMatchObject({
    kind: 'multipart',
    fields: [{ name: 'photo', file: true }],
  });
});

test.each([
  ['a byte-order mark and CRLF', Buffer.from(`\uFEFF${SHOP.replaceAll('\n', '\r\n')}`)],
  ['bare carriage returns', Buffer.from(SHOP.replaceAll('\n', '\r'))],
  ['UTF-16', Buffer.from(`\uFEFF${SHOP}`, 'utf16le')],
])('reads a file saved with %s', async (_form, bytes) => {
  expect((await read(bytes)).text).toBe((await read(SHOP)).text);
});

test.each([
  ['<html>Sign in</html>', 'not an OpenAPI document'],
  ['openapi: 3.0.0\npaths: [', 'line 2'],
  ['openapi: 3.0.0', 'no operation'],
  [Buffer.from(SHOP, 'latin1'), 'Save it as UTF-8'],
])('rejects an invalid document with the cause (%#)', async (document, cause) => {
  await expect(read(document)).rejects.toThrow(cause);
});

describe('Kubernetes documents', () => {
  const readPatchTool = async (...mediaTypes) => {
    const content = Object.fromEntries(
      mediaTypes.map((type) => [`application/${type}`, { schema: { type: 'object' } }]),
    );
    const paths = { '/pod': { patch: { operationId: 'patch', requestBody: { content } } } };
    return (await read({ openapi: '3.0.0', paths })).tools.patch;
  };

  test('an object body is sent as a merge patch, and a JSON Patch is an array', async () => {
    const mergeTool = await readPatchTool('json-patch+json', 'merge-patch+json');
    expect(getBinding(mergeTool).body.mediaType).toBe('application/merge-patch+json');
    const patchTool = await readPatchTool('json-patch+json');
    expect(listErrors(patchTool, { body: [{ op: 'remove', path: '/a' }] })).toEqual([]);
    expect(listErrors(patchTool, { body: { a: 1 } })).toHaveLength(1);
  });

  test('int-or-string accepts both types', async () => {
    const paths = { '/port': createPostOperation({ type: 'string', format: 'int-or-string' }) };
    const [tool] = Object.values((await read({ openapi: '3.0.0', paths })).tools);
    expect([8080, 'http', true].map((body) => listErrors(tool, { body }).length)).toEqual([0, 0, 1]);
  });
});

test('an array that is truncated at the depth limit keeps `items`', async () => {
  let schema = { type: 'string' };
  for (let depth = 0; depth < 20; depth++) schema = { type: 'array', items: schema };
  const { text } = await read({ openapi: '3.0.0', paths: { '/deep': createPostOperation(schema) } });
  expect(text).toContain('{"type":"array","items":{}}');
});
