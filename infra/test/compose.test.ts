// With no Docker engine, each service's own command and environment run as a local process on its image's files.
import { cpSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api, ROOT, startPostgres, WatchedProcess } from '@toolgate/testkit';
import { validate } from 'dockerfile-utils';
import getPort from 'get-port';
import { Client } from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildStages, IMAGE_PATH } from './image.ts';
import { expectQuickStart } from './quick-start.ts';
import { runCommand, useTempDirectory, USER_ENV } from './shell.ts';

const APPS = ['key-service', 'catalog-service', 'registry-service', 'executor-service', 'gateway'];
const directory = useTempDirectory();

async function readServices(...options) {
  return JSON.parse(await runCommand('docker-compose', [...options, 'config', '--format', 'json'])).services;
}

function listPublishedPorts(services) {
  return Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port) => `${name} ${port.host_ip}:${port.published}`),
  );
}

function replaceInFile(file, text, replacement) {
  writeFileSync(file, readFileSync(file, 'utf8').replace(text, replacement));
}

test('the Dockerfile is well formed', () => {
  expect(validate(readFileSync(join(ROOT, 'Dockerfile'), 'utf8'))).toEqual([]);
});

test('only the gateway is published, on loopback, and the bus profile adds NATS', async () => {
  expect(listPublishedPorts(await readServices())).toEqual(['gateway 127.0.0.1:4000']);
  expect(listPublishedPorts(await readServices('--profile', 'bus'))).toEqual([
    'bus 127.0.0.1:4222',
    'gateway 127.0.0.1:4000',
  ]);
});

test("the gateway and the executor have neither the database's password nor network access to it", async () => {
  const services = await readServices();
  for (const app of ['gateway', 'executor-service']) expect(JSON.stringify(services[app])).not.toContain('database');
  expect(Object.keys(services.postgres.networks)).toEqual(['database']);
});

describe('the images', () => {
  let stages;
  beforeAll(async () => {
    stages = await buildStages(directory);
  }, 900_000);

  function listHeavyDependencies(target) {
    const { root, debianPackages } = stages.get(target);
    const paths = globSync('app/**/node_modules/{onnxruntime-*,@electric-sql,@prisma,prisma}', { cwd: root });
    const names = new Set([...paths, ...debianPackages].join().match(/onnxruntime|electric-sql|prisma|git|python/g));
    return [...names].toSorted();
  }

  test.each([
    ['gateway', []],
    ['key-service', ['electric-sql', 'prisma']],
    ['catalog-service', ['electric-sql', 'onnxruntime', 'prisma']],
    ['registry-service', ['electric-sql', 'onnxruntime', 'prisma']],
    ['executor-service', ['git', 'python']],
    ['all-in-one', ['electric-sql', 'git', 'onnxruntime', 'prisma', 'python']],
  ])('of ONNX Runtime, PGlite, Prisma, git and Python, %s holds only %j', (target, expected) => {
    expect(listHeavyDependencies(target)).toEqual(expected);
  });

  test.each(APPS)(
    'the entry point of %s runs that app, and its image holds no other app and no test tooling',
    async (app) => {
      const { root, entrypoint } = stages.get(app);
      expect(globSync('*', { cwd: join(root, 'app/apps') })).toEqual([app]);
      expect(globSync('app/node_modules/{@toolgate/testkit,vitest}', { cwd: root })).toEqual([]);
      expect(await runCommand(process.execPath, [join(root, entrypoint.at(-1)), '--help'])).toContain(`Usage: ${app} `);
    },
  );

  test("run with each service's command, they serve the example config as a cluster", async () => {
    const [services, postgres] = await Promise.all([readServices(), startPostgres()]);
    onTestFinished(() => postgres.remove());
    expect(APPS.map((app) => services[app].build.target)).toEqual(APPS);
    const defaultImage = [...stages.values()].at(-1);
    const volumeRoot = join(directory, 'volumes');
    const ports = { 9464: await getPort(), 8222: await getPort() };

    function startService(name, extra = [], port = 0) {
      const { build, entrypoint, command = [], environment, volumes } = services[name];
      const image = stages.get(build?.target) ?? defaultImage;
      // The catalog resolves a stdio server's `cwd` and the executor uses it, so /app/config must be one path for both.
      const mountRoots = { '/secrets': volumeRoot, '/app/config': stages.get('executor-service').root };
      const getRoot = (path) => mountRoots[path] ?? image.root;
      for (const { type, source, target } of volumes) {
        if (type === 'bind') cpSync(source, join(getRoot(target), target), { recursive: true });
        else mkdirSync(join(volumeRoot, target), { recursive: true });
      }
      // A container has its own paths and ports. Here, absolute paths get a prefix, and free ports replace fixed ones.
      const localize = (text) =>
        ports[text]?.toString() ??
        text
          .replaceAll(/(?<=^|[ =])\/(app\/config|app|secrets|etc|data)\b/g, (path) => getRoot(path) + path)
          .replace('$$', '$');
      const [program, ...args] = [...entrypoint.slice(entrypoint[0] === 'tini' ? 2 : 0), ...command, ...extra].map(
        localize,
      );
      const serviceEnv = Object.entries({ ...image.env, ...environment }).map(([variable, value]) => [
        variable,
        localize(value),
      ]);
      const env = {
        ...USER_ENV,
        ...Object.fromEntries(serviceEnv),
        PATH: IMAGE_PATH,
        TOOLGATE_HOST: '127.0.0.1',
        TOOLGATE_PORT: port,
      };
      const started = new WatchedProcess(program, args, { cwd: join(image.root, image.workdir), env });
      onTestFinished(() => started.stop());
      return started;
    }
    async function runJob(name, extra) {
      const job = startService(name, extra);
      if ((await job.exited) !== 0) throw new Error(job.output);
      return job.stdout.trim();
    }

    await runJob('secrets');
    const natsPort = await getPort();
    replaceInFile(join(volumeRoot, 'secrets/shared/toolgate.env'), 'nats:4222', `127.0.0.1:${natsPort}`);
    replaceInFile(join(volumeRoot, 'secrets/database/toolgate.env'), 'postgres:5432', new URL(postgres.url).host);
    const admin = await new Client(postgres.url).connect();
    await admin.query(`CREATE ROLE ${services.postgres.environment.POSTGRES_USER} LOGIN SUPERUSER`);
    await admin.query(`CREATE DATABASE ${services.postgres.environment.POSTGRES_USER}`).finally(() => admin.end());
    await startService('nats', ['--addr', '127.0.0.1', '--port', String(natsPort)]).waitForOutput(/Server is ready/);
    await runJob('migrate');

    const urls = await Promise.all(
      APPS.map(async (app) => (await startService(app).waitForOutput(/is listening on (\S+)\n/))[1]),
    );
    await expectQuickStart(new Api(urls.at(-1), await runJob('secrets', ['--show'])));
    for (const [index, app] of APPS.entries()) {
      const [, program, ...args] = services[app].healthcheck.test;
      await runCommand(
        program,
        args.map((arg) => arg.replace('http://127.0.0.1:4000', urls[index])),
      );
    }
    expect(await (await fetch(`http://127.0.0.1:${ports[9464]}/metrics`)).text()).toContain(
      'toolgate_http_requests_total{',
    );
    expect((await fetch(`${urls.at(-1)}/ui`)).status).toBe(200);
  });
});
