import { once } from 'node:events';
import { createServer } from 'node:http';
import { BrowseOperations } from '@toolgate/contracts/catalog';
import { expect, onTestFinished, test } from 'vitest';
import { HttpClient } from './http-client.ts';

async function createClient(handleRequest) {
  const server = createServer(handleRequest);
  onTestFinished(() => server[Symbol.asyncDispose]());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return new HttpClient(`http://127.0.0.1:${server.address().port}/`, 'sk-key');
}

test('path parameters are percent-encoded, and the key is sent as a bearer token', async () => {
  const client = await createClient(({ url, headers }, response) =>
    response.end(JSON.stringify([url.replace(/\?$/, ''), headers.authorization])),
  );
  expect(await client.request(BrowseOperations.get, { tool: 'a/b?c' })).toEqual([
    '/v1/tools/a%2Fb%3Fc',
    'Bearer sk-key',
  ]);
});

test.each([
  [{ 'x-toolgate-error': 'not_found' }, { code: 'not_found', message: 'No such tool.' }],
  [{}, { code: 'unavailable' }],
])('a 404 with the headers %j is thrown as %j', async (headers, expected) => {
  const client = await createClient((_request, response) =>
    response.writeHead(404, headers).end('{"detail":{"error":"No such tool."}}'),
  );
  await expect(client.request(BrowseOperations.get, { tool: 'a' })).rejects.toMatchObject(expected);
});
