import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { afterAll, expect, test, vi } from 'vitest';
import { openTestEmbedder, embedQuery } from '../test/embedder-fixtures.ts';

const directory = createTempDirectory();
const [keyFile, ca_file] = [join(directory, 'key.pem'), join(directory, 'ca.pem')];
const certificate = 'req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1';
execFileSync('openssl', [...certificate.split(' '), '-keyout', keyFile, '-out', ca_file], { stdio: 'ignore' });
const server = createServer({ key: readFileSync(keyFile), cert: readFileSync(ca_file) }, ({ method }, response) =>
  method === 'POST' ? response.end('{"data":[{"embedding":[1,0]}]}') : response.writeHead(404).end(),
);
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
vi.stubEnv('HF_ENDPOINT', url).stubEnv('HF_TOKEN', '').stubEnv('no_proxy', '127.0.0.1');
afterAll(() => {
  vi.unstubAllEnvs();
  server.close();
  rmSync(directory, { recursive: true });
});

test('an endpoint is trusted through upstreams.ca_file, and not without it', async () => {
  const connect = (model, upstreams) =>
    openTestEmbedder(
      { model_list: [{ model_name: 'e', litellm_params: { model, api_base: url } }], toolgate: { upstreams } },
      'e',
    );
  expect([...(await embedQuery(connect('openai/trusted', { ca_file }), 'text'))]).toEqual([1, 0]);
  const untrusted = connect('openai/untrusted', {});
  await untrusted.waitUntilLoaded();
  expect(await untrusted.embedQueries(['text'])).toBeUndefined();
});

test('trusts ca_file when downloading a model', async () => {
  const embedder = openTestEmbedder({
    toolgate: { upstreams: { ca_file }, embeddings: { model: 'our/model', cache_dir: directory } },
  });
  await expect.poll(() => embedder.status.problem).toContain('has no config.json');
});
