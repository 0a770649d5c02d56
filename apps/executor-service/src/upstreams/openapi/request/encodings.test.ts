import { expect, test } from 'vitest';
import { readTools } from '../document/document-tools.ts';
import { buildRequest } from './api-request.ts';

const OPTIONS = { schemaCharacters: 40_000, maxTools: 10, sendsApiKey: false, fixed: { header: [], query: [] } };
const DESTINATION = { base: new URL('https://api.test/'), headers: {}, query: '', forwarded: [] };

async function buildRequestText(document, toolArguments) {
  const { pages } = await readTools(Buffer.from(JSON.stringify(document)), OPTIONS);
  const binding = JSON.parse(pages[0]!)[0]._meta['toolgate/http'];
  return Object.values(await buildRequest(binding, toolArguments, DESTINATION))
    .map(String)
    .join('\n');
}

test.each([
  ['query', 'tsv', 'ids=a%09b'],
  ['formData', 'tsv', 'ids=a%09b'],
  ['path', 'pipes', '/a%7Cb'],
])('a Swagger array in %s is sent as %s', async (location, collectionFormat, expected) => {
  const parameters = [{ name: 'ids', in: location, type: 'array', items: { type: 'string' }, collectionFormat }];
  const post = { consumes: ['application/x-www-form-urlencoded'], parameters };
  const document = { swagger: '2.0', paths: { [location === 'path' ? '/{ids}' : '/items']: { post } } };
  const values = { ids: ['a', 'b'] };
  expect(await buildRequestText(document, location === 'formData' ? { body: values } : values)).toContain(expected);
});

test.each([
  ['application/x-www-form-urlencoded', 'tags=%5B%22a%22%5D'],
  ['multipart/form-data', 'name="tags"\r\nContent-Type: application/json\r\n\r\n["a"]'],
])('a field of %s is sent in its contentType', async (mediaType, expected) => {
  const media = { schema: { type: 'object' }, encoding: { tags: { contentType: 'application/json' } } };
  const document = { openapi: '3.1.0', paths: { '/': { post: { requestBody: { content: { [mediaType]: media } } } } } };
  expect(await buildRequestText(document, { body: { tags: ['a'] } })).toContain(expected);
});
