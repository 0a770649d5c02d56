import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@toolgate/config';
import { WatchedProcess } from '@toolgate/testkit';
import getPort from 'get-port';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { BUNDLED, CHART, EXTERNAL, renderChart } from './chart.ts';
import { runCommand, useTempDirectory } from './shell.ts';

const directory = useTempDirectory();
const servers = [];
const runInCluster = (program, ...args) =>
  runCommand(program, ['--kubeconfig', join(directory, 'kubeconfig'), ...args]);

function writeTempFile(name, content) {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

// A real API server, with no nodes: it validates and admits every object, and runs none.
beforeAll(async () => {
  const [etcd, peer] = [`http://127.0.0.1:${await getPort()}`, `http://127.0.0.1:${await getPort()}`];
  const [port, token] = [await getPort(), randomUUID()];
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2_048 });
  const key = writeTempFile('key.pem', privateKey.export({ type: 'pkcs8', format: 'pem' }));
  servers.push(
    new WatchedProcess('etcd', [
      `--data-dir=${join(directory, 'etcd')}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
    ]),
    new WatchedProcess('kube-apiserver', [
      `--etcd-servers=${etcd}`,
      `--cert-dir=${directory}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${port}`,
      `--token-auth-file=${writeTempFile('tokens.csv', `${token},admin,admin,system:masters`)}`,
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-cluster-ip-range=10.0.0.0/24',
    ]),
  );
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(directory, 'apiserver.crt') };
  writeTempFile(
    'kubeconfig',
    JSON.stringify({
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }),
  );
  const enablePodSecurityWarnings = () =>
    runInCluster('kubectl', 'label', 'namespace', 'default', 'pod-security.kubernetes.io/warn=restricted');
  await vi.waitFor(enablePodSecurityWarnings, { timeout: 100_000, interval: 500 });
});
afterAll(() => Promise.all(servers.map((server) => server.stop('SIGKILL'))));

describe.each([
  ['bundled', BUNDLED],
  ['external', EXTERNAL],
])('with %s NATS and Postgres', (_name, values) => {
  test('the chart passes lint', async () => {
    expect(await runCommand('helm', ['lint', '--strict', CHART, ...values])).toContain('0 chart(s) failed');
  });

  test('the API server accepts every object, under the restricted Pod Security Standard', async () => {
    const file = writeTempFile('objects.yaml', (await renderChart(values)).text);
    const applied = await runInCluster(
      'kubectl',
      'apply',
      '--dry-run=server',
      '--validate=strict',
      '--warnings-as-errors',
      '-f',
      file,
    );
    expect(applied.match(/^poddisruptionbudget/gm)).toHaveLength(5);
    expect(applied).toContain('job.batch/toolgate-migrate created');
  });
});

test('the ingress and the model reach a config that Toolgate reads', async () => {
  const { data } = (await renderChart(EXTERNAL)).find('ConfigMap', 'toolgate-config');
  vi.stubEnv('TICKETS_TOKEN', 'token');
  expect((await loadConfig(writeTempFile('config.yaml', data['config.yaml']))).config).toMatchObject({
    general_settings: { mcp_trusted_proxy_ranges: ['10.244.0.0/16'] },
    toolgate: {
      public_url: 'https://toolgate.example.com',
      embeddings: { model: '/model' },
      critical_servers: ['tickets'],
    },
  });
});

test('an app with its own image gets no `serve --only` arguments, and the others keep the shared image', async () => {
  const { find } = await renderChart([
    ...BUNDLED,
    '--set',
    'image.tag=1,apps.gateway.image.repository=toolgate-gateway',
  ]);
  const getContainer = (kind, name) => find(kind, `toolgate-${name}`).spec.template.spec.containers[0];
  expect(getContainer('Deployment', 'gateway')).toMatchObject({
    image: 'toolgate-gateway:1',
    args: ['--metrics-port', '9464'],
  });
  expect(getContainer('Deployment', 'key-service')).toMatchObject({
    image: 'toolgate:1',
    args: ['serve', '--only', 'key-service', '--port', '9464'],
  });
  expect(getContainer('Job', 'migrate')).toMatchObject({ image: 'toolgate:1', args: ['migrate'] });
});

test('insecure values are rejected', async () => {
  await expect(renderChart([...EXTERNAL, '--set', 'ingress.trustedProxyRanges=null'])).rejects.toThrow(
    'trustedProxyRanges',
  );
  for (const name of ['toolgate', '*', 'billing.reports']) {
    const teams = `nats.teams=${JSON.stringify([{ name, secret: 'bus' }])}`;
    await expect(renderChart([...BUNDLED, '--set-json', teams])).rejects.toThrow('names the inbox');
  }
});

test('generated secrets survive an upgrade and a reinstall', async () => {
  const install = () => runInCluster('helm', 'upgrade', '--install', 'kept', CHART, '--no-hooks', ...BUNDLED);
  const readSecrets = () => runInCluster('kubectl', 'get', 'secret', 'kept-toolgate', '--output=jsonpath={.data}');
  await install();
  const first = await readSecrets();
  expect(atob(JSON.parse(first).LITELLM_MASTER_KEY)).toMatch(/^sk-\w{43}$/);
  await install();
  await runInCluster('helm', 'uninstall', 'kept');
  await install();
  expect(await readSecrets()).toBe(first);
});
