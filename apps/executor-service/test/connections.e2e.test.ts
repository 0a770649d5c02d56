import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createTempDirectory, startToolgate } from '@toolgate/testkit';
import { afterAll, describe, expect, test } from 'vitest';
import { createMcpCaller, createRestCaller, waitUntilListed } from './fixtures/callers.ts';
import { startSessionServer, startHttpServer, createRawHandler, createStdioConfig } from './fixtures/hosts.ts';
import { createTextResult } from './fixtures/legacy-server.ts';
import { createModernServer } from './fixtures/modern-server.ts';

const result = (value) => JSON.stringify(createTextResult(value));
const headers = ({ request }) => result(JSON.stringify(request.headers));

const pendingResponses: (() => void)[] = [];
const echoServer = await startHttpServer(
  createRawHandler({
    headers,
    hold: () => new Promise((resolve) => pendingResponses.push(() => resolve(result('released')))),
    blab: ({ id, request, response }) =>
      void response.end(
        JSON.stringify({
          jsonrpc: '2.0',
          id,
          error: { code: -1, message: `${request.url} ${request.headers.authorization}`, data: request.headers },
        }),
      ),
  }),
);
const personal = await startHttpServer((request, response) => {
  const user = request.headers.authorization?.replace('Bearer ', '');
  return createRawHandler({ [`inbox_of_${user}`]: headers }, () => (user ? undefined : 401))(request, response);
});
const forbiddenHost = await startHttpServer(createRawHandler({}, () => 403));
const silent = await startHttpServer(() => {});

const flaky = { isDown: false, requests: 0 };
const flakyHost = await startHttpServer(
  createRawHandler({ ping: () => result('pong') }, () => (flaky.requests++, flaky.isDown ? 503 : undefined)),
);

let upgrade = createRawHandler({ echo: () => result('older') });
const upgrading = await startHttpServer((request, response) => upgrade(request, response));

const tokens = { forms: [] as string[], valid: '' };
const issuer = await startHttpServer(async (request, response) => {
  tokens.valid = `token-${tokens.forms.push(await readText(request))}`;
  response.end(JSON.stringify({ access_token: tokens.valid, expires_in: 3_600 }));
});
const protectedHost = await startHttpServer(
  createRawHandler({ headers }, (request) =>
    request.headers.authorization === `Bearer ${tokens.valid}` ? undefined : 401,
  ),
);

const directory = createTempDirectory();
const [keyFile, caFile] = [join(directory, 'key.pem'), join(directory, 'ca.pem')];
const certificate =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
execFileSync('openssl', [...certificate.split(' '), '-keyout', keyFile, '-out', caFile], { stdio: 'ignore' });
const secure = await startHttpServer(
  createRawHandler({ headers }),
  createTlsServer({ key: readFileSync(keyFile), cert: readFileSync(caFile) }),
);
const tunnels: string[] = [];
const proxy = await startHttpServer(
  (_request, response) => response.writeHead(405).end(),
  createServer().on('connect', (request, socket) => {
    tunnels.push(request.url ?? '');
    const onward = connect(secure.port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  }),
);
const [stateful, restarting, capped] = await Promise.all([
  startSessionServer(),
  startSessionServer(),
  startSessionServer(),
]);

const AUTH = {
  api_key: ['x-api-key', 'u:p'],
  bearer_token: ['authorization', 'Bearer u:p'],
  token: ['authorization', 'token u:p'],
  basic: ['authorization', 'Basic dTpw'],
  authorization: ['authorization', 'u:p'],
};
const secrets = {
  auth_type: 'bearer_token',
  auth_value: 'MARKER-token',
  static_headers: { 'X-Extra': 'MARKER-header' },
};
const BARE_SERVER = join(import.meta.dirname, 'fixtures/bare-server.mjs');
const sigtermPidFile = join(directory, 'stubborn');
/** The trailing command prevents the shell from replacing itself with the server by `exec`. */
const createShellWrapper = (pidFile) => ({
  command: 'sh',
  args: ['-c', '"$@"; :', 'sh', process.execPath, BARE_SERVER, pidFile, '600000'],
  isolation: 'shared',
});
const listed = {
  ...Object.fromEntries(
    Object.keys(AUTH).map((type) => [type, { url: echoServer.url, auth_type: type, auth_value: 'u:p' }]),
  ),
  forward: {
    url: echoServer.url,
    extra_headers: ['X-Tenant', 'X-Fixed', 'Authorization', 'Cookie'],
    static_headers: { 'X-Fixed': 'ours' },
  },
  blabbing: { url: `${echoServer.url}?key=MARKER-query`, ...secrets },
  narrow: { url: echoServer.url, max_concurrent_requests: 1, max_queued_requests: 1 },
  flaky: { url: flakyHost.url },
  freezing: createStdioConfig('legacy', { protocol: 'legacy', timeout: 1, connect_timeout: 6 }),
  upgraded: { url: upgrading.url },
  oauth: {
    url: protectedHost.url,
    auth_type: 'oauth2',
    client_id: 'id',
    client_secret: 'MARKER-secret',
    token_url: issuer.url,
    scopes: ['a', 'b'],
  },
  secure: { url: `https://localhost:${secure.port}/mcp` },
  stateful: { url: stateful.url },
  shared: { url: stateful.url, isolation: 'shared' },
  restarting: { url: restarting.url },
  capped: { url: capped.url, max_sessions: 1 },
  fleeting: { url: capped.url, idle_expiry: 0.2 },
  brittle: createStdioConfig('brittle', { env: { GIVEN: 'yes', USER_TOKEN: '${X-User-Token}' } }),
  wrapped: createShellWrapper(join(directory, 'wrapped')),
  crowded: { command: process.execPath, args: [BARE_SERVER, join(directory, 'crowded'), '300'], max_sessions: 3 },
};
const failing = {
  personal: { url: personal.url },
  refusing: { url: `${forbiddenHost.url}?key=MARKER-query`, ...secrets },
  silent: { url: silent.url },
  absent: { command: join(directory, 'absent'), args: ['MARKER-argument'] },
  crashing: {
    command: process.execPath,
    args: ['-e', 'console.error("bad login", process.env.TOKEN, process.argv[1]); process.exit(1)', 'MARKER-argument'],
    env: { TOKEN: 'MARKER-variable' },
  },
};
const config = {
  mcp_servers: { ...listed, ...failing },
  toolgate: { upstreams: { ca_file: caFile }, catalog: { allow_stdio_api: true } },
};
const proxied = { https_proxy: `http://127.0.0.1:${proxy.port}`, http_proxy: '', no_proxy: '127.0.0.1' };
const gateway = await startToolgate({ config, env: { ...proxied, TOOLGATE_LOG_LEVEL: 'debug' } });
afterAll(async () => {
  await gateway.stop();
  for (const host of [
    echoServer,
    personal,
    forbiddenHost,
    silent,
    flakyHost,
    upgrading,
    issuer,
    protectedHost,
    secure,
    proxy,
    stateful,
    restarting,
    capped,
  ])
    host.close();
  rmSync(directory, { recursive: true });
});
await waitUntilListed(gateway, Object.keys(listed));
const servers = Object.keys(config.mcp_servers);
const [ann, bob] = await Promise.all([createRestCaller(gateway, ...servers), createRestCaller(gateway, ...servers)]);
// Started early, so that its timeouts elapse during other tests.
const frozen = ann.callForText('freezing-freeze');
const getUpstreamHeaders = async (tool, sent = {}) => JSON.parse(await ann.callForText(tool, {}, sent));

describe('credentials', () => {
  test.each(Object.entries(AUTH))('auth_type %s', async (type, [name, value]) => {
    expect(await getUpstreamHeaders(`${type}-headers`)).toHaveProperty(name, value);
  });

  test("only the headers meant for a server reach it, and never the caller's key or cookie", async () => {
    const received = await getUpstreamHeaders('forward-headers', {
      'x-tenant': 'acme',
      'x-fixed': 'theirs',
      'x-unlisted': 'no',
      cookie: 'no',
      'x-mcp-forward-x-token': 'no',
      'x-mcp-forward-mcp-session-id': 'no',
      'x-mcp-basic-x-other': 'no',
    });
    expect(received).toMatchObject({ 'x-tenant': 'acme', 'x-fixed': 'ours' });
    expect(Object.values(received)).not.toContain('no');
    expect(received).not.toHaveProperty('authorization');
  });

  test("a server that needs the caller's credential shows each caller its own tools", async () => {
    const as = (user) => ({ 'x-mcp-personal-authorization': `Bearer ${user}` });
    await expect
      .poll(() => ann.callForText('personal-inbox_of_ann', {}, as('ann')))
      .toContain('"authorization":"Bearer ann"');
    expect(await bob.callForText('personal-inbox_of_bob', {}, as('bob'))).toContain('"authorization":"Bearer bob"');
    expect(await bob.callForText('personal-inbox_of_ann', {}, as('bob'))).toMatch(/^404/);
  });

  test('ten calls with an expired token fetch one new token', async () => {
    expect(tokens.forms).toEqual(['grant_type=client_credentials&client_id=id&client_secret=MARKER-secret&scope=a+b']);
    tokens.valid = 'lapsed';
    const received = await Promise.all(Array.from({ length: 10 }, () => getUpstreamHeaders('oauth-headers')));
    expect(new Set(received.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer token-2']));
  });

  test('a child gets its own environment and no gateway variables', async () => {
    const env = JSON.parse(await ann.callForText('brittle-env', {}, { 'x-user-token': 'mine' }));
    expect(env).toMatchObject({ GIVEN: 'yes', USER_TOKEN: 'mine', PATH: expect.any(String) });
    expect(Object.keys(env).join()).not.toMatch(/LITELLM|TOOLGATE|DATABASE|NATS/);
  });

  test('HTTPS goes through the proxy and trusts the private CA', async () => {
    expect(await getUpstreamHeaders('secure-headers')).toHaveProperty('host', `localhost:${secure.port}`);
    expect(tunnels).toContain(`localhost:${secure.port}`);
  });

  test('no secret shows in an error, a status or the debug log', async () => {
    await expect.poll(() => gateway.logs).toContain('bad login [redacted] [redacted]');
    const blabbed = await ann.callForText('blabbing-blab');
    await expect.poll(() => gateway.logs).toContain('could not be started: ENOENT');
    const ungrantedKey = await gateway.createKey({ mcp_tool_search_enabled: true });
    const denied = await gateway.callTool(ungrantedKey, 'blabbing-blab');
    expect(denied.status).toBe(403);
    const shown = [
      blabbed,
      denied.text,
      (await gateway.get('/v1/mcp/server')).text,
      await ann.callForText('refusing-any'),
      gateway.logs,
    ];
    expect(blabbed).toContain('[redacted]');
    expect(shown.join()).not.toContain('MARKER');
    for (const key of [ungrantedKey, gateway.masterKey]) expect(gateway.logs).not.toContain(key);
  });
});

describe('state', () => {
  test.each([
    ['stateful', 'nothing'],
    ['shared', '1'],
  ])('on %s, what one key sets another reads as %s', async (server, expected) => {
    await ann.callForText(`${server}-set`, { value: 1 });
    expect([await ann.callForText(`${server}-get`), await bob.callForText(`${server}-get`)]).toEqual(['1', expected]);
  });

  test('after a restart, ten calls open one session and each runs once', async () => {
    await ann.callForText('restarting-get');
    restarting.sessions.clear();
    await Promise.all(Array.from({ length: 10 }, (_, label) => ann.callForText('restarting-note', { label })));
    expect(restarting.seen.events.toSorted().join('')).toBe('0123456789');
    expect(restarting.sessions.size).toBe(1);
  });

  test('an idle session expires, and the next result reports the lost state', async () => {
    const before = capped.sessions.size;
    await ann.callForText('fleeting-set', { value: 1 });
    await expect.poll(() => capped.sessions.size).toBe(before);
    expect((await ann.call('fleeting-get')).body).toMatchObject({
      ...createTextResult('nothing'),
      _meta: { 'toolgate/state-lost': expect.any(String) },
    });
    expect((await ann.call('stateful-get')).body).not.toHaveProperty('_meta');
  });

  test('at max_sessions an idle session is evicted, and with none idle the status is 429', async () => {
    await ann.callForText('capped-set', { value: 1 });
    await bob.callForText('capped-get');
    expect(await ann.callForText('capped-get')).toBe('nothing');
    const cancellation = new AbortController();
    const body = JSON.stringify({ name: 'capped-hold', arguments: { label: 'busy' } });
    const init = { method: 'POST', headers: { authorization: `Bearer ${ann.key}` }, body, signal: cancellation.signal };
    void fetch(`${gateway.url}/mcp-rest/tools/call`, init).catch(() => {});
    await expect.poll(() => capped.seen.events).toContain('started busy');
    expect(await bob.callForText('capped-get')).toMatch(/^429/);
    cancellation.abort();
    await expect.poll(() => bob.callForText('capped-get')).toBe('nothing');
  });

  test('more concurrent keys than max_sessions are all served, in separate processes and within the limit', async () => {
    const callers = await Promise.all(Array.from({ length: 9 }, () => createRestCaller(gateway, 'crowded')));
    await Promise.all(
      callers.map(async ({ callForText }, label) => {
        let said = '';
        await expect.poll(async () => (said = await callForText('crowded-visit', { label }))).not.toMatch(/^429/);
        const { labels, peersAtStart } = JSON.parse(said);
        expect(labels).toEqual([label]);
        // One more process lists the tools.
        expect(peersAtStart).toBeLessThanOrEqual(3 + 1);
      }),
    );
  });
});

describe('a failing server', () => {
  test('queues a bounded number of calls, and blocks no other server', async () => {
    const calls = [1, 2, 3].map(() => ann.callForText('narrow-hold'));
    expect(await Promise.race(calls)).toMatch(/^429/);
    expect(await getUpstreamHeaders('basic-headers')).toHaveProperty('authorization');
    for (let release = 0; release < 2; release++) {
      await expect.poll(() => pendingResponses).toHaveLength(1);
      pendingResponses.pop()?.();
    }
    expect((await Promise.all(calls)).filter((said) => said === 'released')).toHaveLength(2);
  });

  test('that changes its protocol version twice loses no call', async () => {
    const older = upgrade;
    upgrade = toNodeHandler(createMcpHandler(() => createModernServer(), { legacy: 'reject' }));
    expect(await ann.callForText('upgraded-echo')).toBe('{}');
    upgrade = (request, response) =>
      request.headers['mcp-method'] ? response.writeHead(400).end() : older(request, response);
    expect(await ann.callForText('upgraded-echo')).toBe('older');
  });

  test('whose process hangs gets a new one', async () => {
    expect(await frozen).toMatch(/^504/);
    await expect.poll(() => ann.callForText('freezing-get')).toBe('nothing');
  });

  test('opens the circuit breaker while it fails, and is used again after it recovers', async () => {
    flaky.isDown = true;
    const reachesIt = async () => {
      const before = flaky.requests;
      expect(await ann.callForText('flaky-ping')).toMatch(/^502 .*HTTP 503.*nothing ran/);
      return flaky.requests > before;
    };
    await expect.poll(reachesIt).toBe(false);
    flaky.isDown = false;
    await expect.poll(() => ann.callForText('flaky-ping')).toBe('pong');
  });
});

describe('a grandchild that ignores the end of its input and SIGTERM', () => {
  /** A container may have no init to reap a zombie process, which can still be signaled. */
  function isRunning(pid) {
    try {
      return existsSync('/proc/self') ? !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8')) : process.kill(pid, 0);
    } catch {
      return false;
    }
  }
  async function runningPid() {
    await expect.poll(() => ann.callForText('wrapped-pid')).toMatch(/^\d+$/);
    const pid = Number(await ann.callForText('wrapped-pid'));
    expect(isRunning(pid)).toBe(true);
    return pid;
  }

  test('leaves no process when its server is added and removed 20 times', async () => {
    await Promise.all(
      ['a', 'b', 'c', 'd'].map(async (lane) => {
        for (let time = 0; time < 5; time++) {
          // A server re-added immediately under the same name would reuse the running process.
          const server_name = lane + time;
          expect(
            (await gateway.post('/v1/mcp/server', { server_name, ...createShellWrapper(sigtermPidFile) })).status,
          ).toBe(201);
          await waitUntilListed(gateway, [server_name]);
          expect((await gateway.request('DELETE', `/v1/mcp/server/${server_name}`)).status).toBe(202);
        }
      }),
    );
    const pids = readFileSync(sigtermPidFile, 'utf8').trim().split('\n');
    expect(pids.length).toBeGreaterThanOrEqual(20);
    await expect.poll(() => pids.map(Number).filter(isRunning)).toEqual([]);
  });

  test('ends when its server is edited', async () => {
    const pid = await runningPid();
    gateway.writeConfig({
      ...config,
      mcp_servers: { stateful: listed.stateful, wrapped: { ...listed.wrapped, env: { EDITED: 'yes' } } },
    });
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test('exits when the gateway is killed, and by the end of a shutdown, which waits for a call but for no subscription', async () => {
    const orphan = await runningPid();
    await gateway.restart(gateway.listMembers('executor-service'), 'SIGKILL');
    await expect.poll(() => isRunning(orphan)).toBe(false);

    const pid = await runningPid();
    const { client, callForText } = await createMcpCaller(gateway, 'modern', ['stateful']);
    const cancellation = new AbortController();
    await client.listen({ resourceSubscriptions: ['memo://stored'] });
    void callForText('stateful-hold', { label: 'last' }, { signal: cancellation.signal });
    await expect.poll(() => stateful.seen.events).toEqual(['started last']);
    const stopped = gateway.listMembers('executor-service')[0].process.stop();
    await expect.poll(() => stateful.seen.events).toEqual(['started last', 'unsubscribed']);
    cancellation.abort();
    await stopped;
    expect(isRunning(pid)).toBe(false);
  });
});
