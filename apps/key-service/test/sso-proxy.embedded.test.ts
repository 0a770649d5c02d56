import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { IdentityProvider, createTempDirectory, startToolgate } from '@toolgate/testkit';
import { expect, onTestFinished, test } from 'vitest';

async function listenOnFreePort(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

test("the issuer's signing keys are read through HTTPS_PROXY, with the private CA", async () => {
  const directory = createTempDirectory();
  const [keyFile, ca_file] = [join(directory, 'key.pem'), join(directory, 'ca.pem')];
  const certificate = 'req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...certificate.split(' '), '-keyout', keyFile, '-out', ca_file], { stdio: 'ignore' });
  const provider = await IdentityProvider.start();
  const published = (await (await fetch(`${provider.url}/.well-known/openid-configuration`)).json()) as object;
  const keys = await (await fetch(`${provider.url}/jwks`)).text();

  const tlsServer = createTlsServer({ key: readFileSync(keyFile), cert: readFileSync(ca_file) }, ({ url }, response) =>
    response.end(url === '/jwks' ? keys : JSON.stringify({ ...published, issuer, jwks_uri: `${issuer}/jwks` })),
  );
  const port = await listenOnFreePort(tlsServer);
  const issuer = `https://localhost:${port}`;
  const tunnels = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.add(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  });

  const gateway = await startToolgate({
    config: { toolgate: { public_url: 'http://localhost:4000', sso: { issuer }, upstreams: { ca_file } } },
    env: { https_proxy: `http://127.0.0.1:${await listenOnFreePort(proxy)}`, http_proxy: '', no_proxy: '127.0.0.1' },
  });
  onTestFinished(async () => {
    await Promise.all([gateway.stop(), provider.close()]);
    rmSync(directory, { recursive: true });
  });
  const key = await provider.sign({ iss: issuer, sub: 'ann', aud: 'http://localhost:4000/mcp' });
  expect((await gateway.get('/key/whoami', { key })).body).toMatchObject({ user_id: 'ann' });
  expect([...tunnels]).toEqual([`localhost:${port}`]);
});
