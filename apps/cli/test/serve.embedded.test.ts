import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import {
  Api,
  ROOT,
  runToolgate,
  createTempDirectory,
  startToolgate,
  ToolgateProcess,
  WatchedProcess,
} from '@toolgate/testkit';
import getPort from 'get-port';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';

const unusedAddress = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
const directory = createTempDirectory();
const dataDir = join(directory, 'data');
const getServeArguments = (port = '0') => ['serve', '--port', port, '--data-dir', dataDir];
afterAll(() => rmSync(directory, { recursive: true }));

function expectClearError({ code, output }, message) {
  expect([code, output]).toEqual([1, expect.stringContaining(message)]);
  expect(output).not.toMatch(/^\s+at /m);
}

test.skipIf(process.platform === 'win32')('SIGUSR1, which a stdio server may send, opens no debugger', async () => {
  const gateway = await startToolgate({ env: { NODE_OPTIONS: '--inspect-port=0' } });
  onTestFinished(() => gateway.stop());
  gateway.members[0].process.child.kill('SIGUSR1');
  await expect.poll(() => gateway.logs).toMatch(/Ignored SIGUSR1|Debugger listening/);
  expect((await gateway.get('/health/readiness')).status).toBe(200);
  expect(gateway.logs).not.toContain('Debugger listening');
});

test.each(['toolgate.js', 'bootstrap.js'])('bin/%s rejects an older Node in one line', async (script) => {
  const asOlderNode = 'Object.defineProperty(process.versions,"node",{value:"24.1.0"})';
  const command = new WatchedProcess(
    process.execPath,
    [`--import=data:text/javascript,${asOlderNode}`, join(ROOT, 'bin', script)],
    { env: {} },
  );
  expect(await command.exited).toBe(1);
  expect(command.output).toBe('Toolgate requires Node 26 or later, and this is Node 24.1.0.\n');
});

test('an installation without its build reports that in one line', async () => {
  const installation = join(directory, 'unbuilt');
  for (const path of ['bin', 'package.json']) cpSync(join(ROOT, path), join(installation, path), { recursive: true });
  const command = new WatchedProcess(process.execPath, [join(installation, 'bin/toolgate.js')], { env: {} });
  expect(await command.exited).toBe(1);
  expect(command.output).toMatch(/^Toolgate is not built: .*\n$/);
});

describe('with no config', () => {
  let server;
  let key;
  afterAll(() => server.stop());

  async function startServer() {
    server = new ToolgateProcess(getServeArguments());
    await server.waitForOutput(/MCP clients connect/);
    return new Api(await server.url(), /Master key: (\S+)/.exec(server.stdout)[1]);
  }

  test('it prints a curl line that works at once, and stores the master key with mode 0600', async () => {
    const api = await startServer();
    const [line] = /curl .*/.exec(server.stdout);
    const { content } = JSON.parse(execFileSync('sh', ['-c', `${line} --silent`], { encoding: 'utf8' }));
    expect(JSON.parse(content[0].text)[0].name).toBe('math-add');

    const printedKey = /Bearer (sk-[\w-]+)/.exec(line)[1];
    const echoed = await api.callTool(printedKey, 'everything-echo', { message: 'hello' });
    expect(echoed.body.content[0].text).toContain('hello');

    expect(readFileSync(join(dataDir, 'master-key'), 'utf8').trim()).toBe(api.masterKey);
    expect(statSync(join(dataDir, 'master-key')).mode & 0o077).toBe(0);
    expect(readFileSync(join(dataDir, '.gitignore'), 'utf8')).toBe('*\n');
    key = await api.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math'] });
  });

  test('a second process on the data directory is rejected', async () => {
    expectClearError(await runToolgate(getServeArguments()), 'Another Toolgate process is using the data directory');
  });

  test('after kill -9, the directory opens at once with its keys', async () => {
    await server.stop('SIGKILL');
    const api = await startServer();
    expect((await api.callTool(key, 'math-add', { a: 3, b: 4 })).body.content[0].text).toBe('7');
    expect(await server.stop()).toBe(0);
  });

  test('a port in use is reported', async () => {
    const blockingServer = createServer().listen(0, '127.0.0.1');
    await once(blockingServer, 'listening');
    const { port } = blockingServer.address();
    expectClearError(await runToolgate(getServeArguments(String(port))), `Port ${port} on 127.0.0.1 is already in use`);
    blockingServer.close();
  });
});

test('an invalid config is rejected with its file and key', async () => {
  const file = join(directory, 'wrong.yaml');
  writeFileSync(file, 'mcp_servers:\n  math:\n    transport: pigeon\n');
  expectClearError(
    await runToolgate([...getServeArguments(), '--config', file]),
    `${file} has a problem:\n  line 3: mcp_servers.math.transport`,
  );
});

test.each([
  [{}, 'needs NATS_URL'],
  [{ NATS_URL: `nats://${unusedAddress}` }, 'needs DATABASE_URL'],
  [{ NATS_URL: `nats://${unusedAddress}`, DATABASE_URL: `postgresql://${unusedAddress}/x` }, 'A master key is needed'],
])('one app of a cluster does not start with %j', async (env, message) => {
  expectClearError(await runToolgate(['serve', '--only', 'key-service'], env), message);
  const main = new WatchedProcess(process.execPath, [join(ROOT, 'apps/key-service/dist/main.js')], { env });
  expectClearError({ code: await main.exited, output: main.output }, message);
});
