import { chownSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NatsServer, runToolgate, startPostgres, ToolgateProcess } from '@toolgate/testkit';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { runCommand } from './shell.ts';

test('a service reaches NATS and Postgres over TLS with a private CA, and rejects a Postgres that it cannot verify', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.remove());
  const admin = await new Client(postgres.url).connect();
  const directory = (await admin.query('SHOW data_directory')).rows[0].data_directory;
  const [cert, key] = [join(directory, 'server.crt'), join(directory, 'server.key')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  await runCommand('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
  chownSync(key, statSync(directory).uid, statSync(directory).gid);
  writeFileSync(join(directory, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 trust\n');
  await admin.query('ALTER SYSTEM SET ssl = on').finally(() => admin.end());
  await postgres.stop();
  await postgres.start();
  const nats = await new NatsServer(`tls { cert_file: "${cert}", key_file: "${key}" }`).start();
  onTestFinished(() => nats.stop());

  const verified = `${postgres.url.replace('127.0.0.1', 'localhost')}?sslmode=verify-full`;
  expect((await runToolgate(['migrate'], { DATABASE_URL: verified })).output).toContain('self-signed certificate');
  const service = new ToolgateProcess(['serve', '--only', 'key-service', '--port', '0'], {
    LITELLM_MASTER_KEY: 'sk-test',
    DATABASE_URL: `${verified}&sslrootcert=${cert}`,
    NATS_URL: nats.url.replace('nats://127.0.0.1', 'tls://localhost'),
    TOOLGATE_NATS_CA_FILE: cert,
  });
  onTestFinished(() => service.stop());
  const url = await service.url();
  await expect.poll(async () => (await fetch(`${url}/health/readiness`)).status).toBe(200);
});
