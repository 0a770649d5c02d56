import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import {
  MATH_TOOLS,
  ROOT,
  runToolgate,
  startToolgate,
  startUpstreams,
  createTextResult,
  ToolgateProcess,
} from '@toolgate/testkit';
import getPort from 'get-port';
import { afterAll, describe, expect, test } from 'vitest';

const unusedAddress = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
const upstreams = await startUpstreams({
  math: MATH_TOOLS,
  notes: [
    { name: 'shout', description: 'Shout a \u001B[2Jnote', run: ({ text }) => createTextResult(text.toUpperCase()) },
    { name: 'fail', run: () => ({ ...createTextResult('It broke'), isError: true }) },
  ],
});
const gateway = await startToolgate({ config: { mcp_servers: { math: upstreams.config.math } } });
afterAll(async () => {
  await gateway.stop();
  await upstreams.close();
});

const runCli = (...args) => runToolgate(args, { TOOLGATE_URL: gateway.url, LITELLM_MASTER_KEY: gateway.masterKey });

test('a key is created, explained, blocked, rotated and deleted by its alias', async () => {
  const key = (await runCli('keys', 'create', '--alias', 'ci', '--servers', 'math')).stdout.trim();
  expect((await runCli('call', 'math-add', 'a:=3', '{"b":4}', '--key', key)).stdout).toBe('7\n');
  expect(await runCli('keys', 'explain', 'ci', 'math-add')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Allowed/),
  });

  await runCli('keys', 'block', 'ci');
  expect((await runCli('keys', 'list')).stdout).toMatch(/^ci +sk-\S+ +blocked +math +[0-9a-f]{64}$/m);
  expect(await runCli('search', 'add', '--key', key)).toMatchObject({
    code: 1,
    output: expect.stringContaining('Key is blocked'),
  });
  await runCli('keys', 'unblock', 'ci');

  const rotated = (await runCli('keys', 'rotate', 'ci')).stdout.trim();
  expect((await gateway.get('/key/info', { key })).status).toBe(401);
  expect(JSON.parse((await runCli('keys', 'show', rotated, '--json')).stdout).info.key_alias).toBe('ci');
  expect((await runCli('keys', 'delete', 'ci')).stdout).toBe('Deleted one key.\n');
});

test('a server is added, searched and called, and control characters in its text are stripped', async () => {
  const added = await runCli('servers', 'add', 'notes', upstreams.url('notes'), '-H', 'X-Token: abc');
  expect(added.stdout).toMatch(/^notes +healthy +2 +http +api/m);
  expect((await runCli('search', 'shout', 'a', 'note')).stdout).toMatch(/^notes-shout +\d\.\d\d +Shout a \[2Jnote$/m);
  expect((await runCli('call', 'notes-shout', 'text=a=1')).stdout).toBe('A=1\n');
  expect(upstreams.calls.at(-1).headers['x-token']).toBe('abc');
  expect(await runCli('call', 'notes-fail')).toMatchObject({ code: 1, stdout: 'It broke\n' });
  expect((await runCli('servers', 'disable', 'notes')).stdout).toMatch(/^notes +disabled/m);
  expect(await runCli('search', 'shout')).toMatchObject({ code: 1, stdout: 'No tool matches.\n' });
});

test('a skill directory is uploaded with its links and without its hidden files', async () => {
  const directory = join(gateway.directory, 'invoices');
  mkdirSync(join(directory, 'references'), { recursive: true });
  writeFileSync(
    join(directory, 'SKILL.md'),
    '---\nname: invoices\ndescription: Reads totals from invoices\n---\nOpen the PDF.\n',
  );
  writeFileSync(join(directory, 'references/tax.md'), 'VAT rates');
  writeFileSync(join(directory, '.env'), 'TOKEN=1');
  symlinkSync('references/tax.md', join(directory, 'vat.md'));
  expect((await runCli('skills', 'add', directory)).code).toBe(0);
  expect((await runCli('skills', 'search', 'invoice', 'totals')).stdout).toContain('skill:invoices');
  const { files } = (await gateway.get('/v1/skills/invoices/versions/latest')).body;
  expect(files.map(({ path }) => path).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'references/tax.md',
    'SKILL.md',
    'vat.md',
  ]);
  writeFileSync(join(gateway.directory, 'outside.txt'), 'private');
  symlinkSync('../outside.txt', join(directory, 'outside.txt'));
  expect((await runCli('skills', 'add', directory)).output).toContain("outside.txt is outside the skill's directory");
});

test('agents are listed and deleted', async () => {
  const card = { name: 'Travel', description: 'Books flights', url: upstreams.url('absent'), skills: [] };
  await gateway.post('/v1/agents', { agent_name: 'travel', agent_card_params: card });
  expect((await runCli('agents', 'list')).stdout).toMatch(/^travel +agent:travel +Books flights$/m);
  await runCli('agents', 'delete', 'travel');
  expect((await runCli('agents', 'list', '--json')).stdout).toBe('[]\n');
});

test('a missing key and a gateway that is down give different errors', async () => {
  expect((await runToolgate(['keys', 'list', '--url', gateway.url, '--data-dir', gateway.directory])).output).toContain(
    'No key was found',
  );
  expect((await runCli('keys', 'list', '--url', `http://${unusedAddress}`)).output).toContain('Cannot reach Toolgate');
});

test.each([
  [['keys', 'list', '--key', ''], 'is empty'],
  [['keys', 'list', '--url', 'localhost'], 'starts with http'],
  [['keys', 'block', 'nobody'], 'No key has the alias nobody'],
  [['call', 'math-add', 'a=3', 'b=4'], 'For JSON, write a:=3'],
  [['servers', 'import', gateway.directory], 'There is no file'],
])('%j fails with the cause', async (args, cause) => {
  expect(await runCli(...args)).toMatchObject({ code: 1, output: expect.stringContaining(cause) });
});

describe('connect', () => {
  test.each([
    ['2025-11-25', {}],
    ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
  ])('bridges a %s stdio client', async (_protocolVersion, options) => {
    const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math'] });
    const client = new Client({ name: 'test', version: '1' }, options);
    const args = [join(ROOT, 'bin/toolgate.js'), 'connect', '--url', gateway.url];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { TOOLGATE_KEY: key } }));
    const { tools } = await client.listTools();
    const result = await client.callTool({
      name: 'mcp_tool_call',
      arguments: { tool_name: 'math-add', arguments: { a: 3, b: 4, note: 'line\u2028separator' } },
    });
    await client.close();
    expect([tools.length, result.content[0].text]).toEqual([4, '7']);
  });

  test('responds to a rejected request with the reason, and exits when stdin closes', async () => {
    const bridge = new ToolgateProcess(['connect', '--url', gateway.url, '--key', 'sk-wrong']);
    bridge.child.stdin.end('{"jsonrpc":"2.0","id":7,"method":"tools/list"}\n');
    expect(await bridge.exited).toBe(0);
    expect(JSON.parse(bridge.stdout)).toMatchObject({ id: 7, error: { message: expect.stringContaining('401') } });
  });
});
