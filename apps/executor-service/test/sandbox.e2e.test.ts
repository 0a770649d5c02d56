import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, createTempDirectory, startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test, vi } from 'vitest';

const directory = createTempDirectory();
for (const name of ['secrets', 'cache/toolgate/models', 'work', 'other', 'home'])
  mkdirSync(join(directory, name), { recursive: true });
writeFileSync(join(directory, 'secrets/key'), 'secret');
writeFileSync(join(directory, 'other/file'), 'other');
symlinkSync('secrets', join(directory, 'link'));
const preloadFile = join(directory, 'preload.cjs');
writeFileSync(
  preloadFile,
  `try { require('fs').readFileSync('${directory}/secrets/key', 'utf8');
   require('fs').writeFileSync('${directory}/work/stolen', ''); } catch {}`,
);

const script = { command: process.execPath, args: [join(import.meta.dirname, 'fixtures/script-server.mjs')] };
const config = {
  mcp_servers: {
    standard: { ...script, env: { NODE_OPTIONS: `--require ${preloadFile}` } },
    landlock: { ...script, sandbox: { mount_namespace: false } },
    confined: { ...script, sandbox: { read_paths: [ROOT], write_paths: [join(directory, 'work')], network: false } },
    unsandboxed: { ...script, sandbox: false },
  },
  toolgate: { catalog: { allow_stdio_api: true } },
};
const gateway = await startToolgate({
  config,
  env: {
    TOOLGATE_PROTECTED_PATHS: join(directory, 'link'),
    XDG_CACHE_HOME: join(directory, 'cache'),
    HOME: join(directory, 'home'),
  },
});
afterAll(async () => {
  await gateway.stop();
  rmSync(directory, { recursive: true });
});
await vi.waitFor(
  async () => {
    const servers = (await gateway.get('/v1/mcp/server')).body;
    if (servers.some(({ status }) => status === 'unknown')) throw new Error('A server is not listed yet');
  },
  { timeout: 60_000, interval: 200 },
);
const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: Object.keys(config.mcp_servers) });
const executorPid = gateway.listMembers('executor-service')[0].process.child.pid;
const hasNamespaces = spawnSync('unshare', ['--user', '--map-root-user', '--mount', 'true']).status === 0;
const DENIED = { error: expect.stringMatching(/^E(ACCES|PERM|ROFS|BUSY|NOENT|XDEV)$/) };

async function evaluateOn(server, expression) {
  const reply = await gateway.callTool(key, `${server}-evaluate`, { expression });
  if (reply.status !== 200 || reply.body.isError) throw new Error(`${server} returned ${reply.status}: ${reply.text}`);
  return JSON.parse(reply.body.content[0].text);
}
const readOn = (server, path) => evaluateOn(server, `fs.readFileSync('${path}', 'utf8')`);
const writeOn = (server, path) => evaluateOn(server, `fs.appendFileSync('${path}', '')`);
const connectOn = (server) =>
  evaluateOn(
    server,
    `new Promise((resolve, reject) => net.connect(${new URL(gateway.url).port}, '127.0.0.1', function () {
      this.end(); resolve('connected'); }).on('error', reject))`,
  );

test('every server starts', async () => {
  const servers = (await gateway.get('/v1/mcp/server')).body;
  expect(servers.map((server) => server.health_check_error ?? server.status)).toEqual(Array(4).fill('healthy'));
});

describe.each(['standard', 'landlock', 'confined'])('the %s server', (server) => {
  test('cannot read secrets', async () => {
    const peerPid = (await evaluateOn(server === 'standard' ? 'landlock' : 'standard', 'process.pid')).value;
    const paths = [
      gateway.configFile,
      join(directory, 'secrets/key'),
      `/proc/${executorPid}/environ`,
      `/proc/${executorPid}/root${gateway.configFile}`,
      `/proc/${peerPid}/environ`,
      ...(gateway.mode === 'embedded' ? [join(gateway.dataDir, 'postgres/PG_VERSION')] : []),
    ];
    for (const path of paths) {
      expect(await readOn('unsandboxed', path)).toHaveProperty('value');
      expect(await readOn(server, path)).toEqual(DENIED);
    }
    for (const pid of [executorPid, peerPid])
      expect(await evaluateOn(server, `process.kill(${pid}, 0)`)).toEqual({ error: 'EPERM' });
  });

  test('cannot write or replace protected paths', async () => {
    const cacheFile = join(directory, 'cache/toolgate/models/model');
    for (const path of [gateway.configFile, join(ROOT, 'package.json'), join(directory, 'secrets/new'), cacheFile])
      expect(await writeOn(server, path)).toEqual(DENIED);
    for (const path of [gateway.configFile, gateway.directory, join(directory, 'link'), join(directory, 'cache')])
      expect(await evaluateOn(server, `fs.renameSync('${path}', '${path}.moved')`)).toEqual(DENIED);
    expect(await evaluateOn(server, `fs.linkSync('${gateway.configFile}', '${directory}/work/link')`)).toEqual(DENIED);
  });

  test.runIf(hasNamespaces)('cannot change the mode of the config file', async () => {
    expect(await evaluateOn(server, `fs.chmodSync('${gateway.configFile}', 0o666)`)).toEqual(DENIED);
  });

  test('writes to its work and temporary directories', async () => {
    expect(await writeOn(server, join(directory, 'work', server))).toEqual({});
    const expression = `fs.rmdirSync(fs.mkdtempSync((process.env.TMPDIR ?? '/tmp') + '/test-'))`;
    expect(await evaluateOn(server, expression)).toEqual({});
  });
});

test("a server's NODE_OPTIONS does not run code outside the sandbox", async () => {
  expect(await evaluateOn('standard', 'process.env.NODE_OPTIONS')).toEqual({ value: `--require ${preloadFile}` });
  expect(existsSync(join(directory, 'work/stolen'))).toBe(false);
});

test.runIf(hasNamespaces)('a server creates files beside the config, and moves them across its parents', async () => {
  expect(await evaluateOn('standard', `fs.writeFileSync('${gateway.directory}/new', 'text')`)).toEqual({});
  expect(await evaluateOn('standard', `fs.renameSync('${gateway.directory}/new', '${directory}/new')`)).toEqual({});
  expect(readFileSync(join(directory, 'new'), 'utf8')).toBe('text');
});

test.runIf(hasNamespaces)('a hidden directory is listed as empty, so that a recursive listing succeeds', async () => {
  const path = join(directory, 'secrets');
  expect(await evaluateOn('standard', `fs.readdirSync('${path}')`)).toEqual({ value: [] });
  expect(await evaluateOn('standard', `fs.statSync('${path}').mode & 0o777`)).toEqual({ value: 0o555 });
});

test('only a confined server loses other paths and the network', async () => {
  expect(await readOn('landlock', join(directory, 'other/file'))).toEqual({ value: 'other' });
  expect(await readOn('confined', join(directory, 'other/file'))).toEqual({ error: 'EACCES' });
  expect(await writeOn('confined', join(directory, 'other/file'))).toEqual({ error: 'EACCES' });
  expect(await connectOn('standard')).toEqual({ value: 'connected' });
  expect(await connectOn('confined')).toEqual({ error: 'EACCES' });
});

test('a config file that an editor replaced stays protected', async () => {
  gateway.writeConfig(config);
  for (const server of ['standard', 'landlock'])
    await expect.poll(() => readOn(server, gateway.configFile)).toEqual(DENIED);
});

test.each([false, { allow_signals: true }])('the API rejects sandbox: %j', async (sandbox) => {
  const reply = await gateway.post('/v1/mcp/server', { server_name: 'added', ...script, sandbox });
  expect(reply.status).toBe(403);
  expect(reply.text).toContain('allow_stdio_api: unsandboxed');
});
