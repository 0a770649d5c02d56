import { parseJson } from '@toolgate/json';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { buildRequest } from './api-request.ts';

const DESTINATION = {
  base: new URL('https://api.test/v1/?token=secret'),
  headers: { 'x-tenant': 'ours', cookie: 'session=ours' },
  query: '',
  forwarded: ['X-User'],
};
const LIST = ['a', 'b,c'];
const MAP = { r: 1, g: 2 };

function send(parameter, value, path = parameter.in === 'path' ? '/items/{v}/tail' : '/items') {
  const parameters = [
    { argument: 'v', name: 'v', ...parameter },
    { argument: 'page', name: 'page', in: 'query' },
  ];
  return buildRequest({ method: 'GET', path, parameters }, { v: value }, DESTINATION);
}
const post = (body, value) =>
  buildRequest(
    { method: 'POST', path: '/', parameters: [], body: { mediaType: 'x/y', argument: 'body', ...body } },
    { body: value },
    DESTINATION,
  );

describe('styles', () => {
  test.each([
    [{}, LIST, 'v=a&v=b%2Cc'],
    [{ explode: false }, LIST, 'v=a,b%2Cc'],
    [{}, MAP, 'r=1&g=2'],
    [{ explode: false }, MAP, 'v=r,1,g,2'],
    [{ style: 'spaceDelimited' }, LIST, 'v=a%20b%2Cc'],
    [{ style: 'pipeDelimited' }, LIST, 'v=a%7Cb%2Cc'],
    [{ style: 'deepObject' }, { r: { x: [1] } }, 'v%5Br%5D%5Bx%5D%5B0%5D=1'],
    [{ style: 'json' }, { r: 1 }, 'v=%7B%22r%22%3A1%7D'],
    [{}, false, 'v=false'],
    [{}, '', 'v='],
    [{}, parseJson('9007199254740993'), 'v=9007199254740993'],
  ])('query %j of %j', async (style, value, query) => {
    expect((await send({ in: 'query', ...style }, value)).url.search).toBe(`?token=secret&${query}`);
  });

  test.each([
    [{}, 0, '0'],
    [{}, LIST, 'a,b%2Cc'],
    [{ explode: true }, MAP, 'r=1,g=2'],
    [{ style: 'label', explode: true }, LIST, '.a.b%2Cc'],
    [{ style: 'matrix' }, LIST, ';v=a,b%2Cc'],
    [{ style: 'matrix', explode: true }, MAP, ';r=1;g=2'],
    [{ slashes: true }, 'docs/a.md', 'docs%2Fa.md'],
  ])('path %j of %j', async (style, value, segment) => {
    expect((await send({ in: 'path', ...style }, value)).url.pathname).toBe(`/v1/items/${segment}/tail`);
  });

  test('headers, cookies and bodies', async () => {
    expect((await send({ in: 'header' }, [1, 2])).headers.v).toBe('1,2');
    expect((await send({ in: 'cookie' }, 'a; session=theirs')).headers.cookie).toBe(
      'session=ours; v=a%3B%20session%3Dtheirs',
    );
    const form = { kind: 'form', fields: [{ name: 'card', style: 'deepObject' }] };
    expect((await post(form, { a: '&', card: { n: 1 }, o: {} })).body).toBe('a=%26&card%5Bn%5D=1&o=%7B%7D');
    expect((await post({ kind: 'binary' }, 'AP8=')).body).toEqual(Buffer.from([0, 255]));
    await expect(post({ kind: 'binary' }, 'plain words')).rejects.toThrow('must be in base64');
  });
});

describe('an argument affects only its own parameter', () => {
  const expectedError = { code: 'invalid_arguments' };

  test.each(['..', '.', '', 'a/b', 'a\\b', '%2e%2e', 'a%2Fb', '..;x', 'a\0', '\ud800'])('path: %j', async (value) => {
    await expect(send({ in: 'path' }, value)).rejects.toMatchObject(expectedError);
  });

  test.each([
    [{ in: 'path', slashes: true }, 'a/../b'],
    [{ in: 'path', style: 'label' }, '.'],
    [{ in: 'query' }, { token: 'theirs' }],
    [{ in: 'query' }, { 'Token[]': 'theirs' }],
    [{ in: 'query' }, { page: 2 }],
    [{ in: 'query' }, { _method: 'DELETE' }],
    [{ in: 'cookie' }, { session: 'theirs' }],
    [{ in: 'header' }, 'a\r\nx-tenant: theirs'],
    [{ in: 'header', name: 'X_Tenant' }, 'theirs'],
    [{ in: 'header', name: 'x-user' }, 'theirs'],
    [{ in: 'header', name: 'Host' }, 'other.test'],
  ])('%j: %j', async (parameter, value) => {
    await expect(send(parameter, value)).rejects.toMatchObject(expectedError);
  });

  test.each([
    [{ kind: 'json' }, { _method: 'DELETE' }],
    [{ kind: 'multipart' }, { _method: 'DELETE' }],
    [{ kind: 'form' }, { '.method': 'DELETE' }],
    [{ kind: 'form', fields: [{ name: 'v', explode: true }] }, { v: { _method: 'DELETE' } }],
  ])('a body cannot change the method: %j', async (body, value) => {
    await expect(post(body, value)).rejects.toMatchObject(expectedError);
  });

  test('any text is rejected, or arrives intact in its own segment', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'./\\%2eEf5?#@:;& a\té{}$'.split('')), maxLength: 6 });
    let sent = 0;
    const property = fc.property(text, async (value) => {
      const outcome = await send({ in: 'path' }, value).catch((error) => error);
      if (outcome.code === 'invalid_arguments') return;
      sent++;
      expect(outcome.url.href).toMatch(/^https:\/\/api\.test\/v1\/items\/[^/?#]+\/tail\?token=secret$/);
      expect(decodeURIComponent(outcome.url.pathname).split('/')).toEqual(['', 'v1', 'items', value, 'tail']);
    });
    await fc.assert(property, { seed: 1, numRuns: 1_000 });
    expect(sent).toBeGreaterThan(300);
  });
});
