import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MATH_TOOLS, runToolgate, createTempDirectory, startUpstreams } from '@toolgate/testkit';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';

const unusedAddress = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
const directory = createTempDirectory();
const upstreams = await startUpstreams({ math: MATH_TOOLS });
afterAll(async () => {
  await upstreams.close();
  rmSync(directory, { recursive: true });
});

function writeTempFile(name, text) {
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

test("init imports clients' files, including those with comments, and replaces a file only with --force", async () => {
  const math = { type: 'http', url: upstreams.url('math') };
  const vsCode = writeTempFile(
    'mcp.json',
    `\uFEFF{\r\n  // shared\r\n  "servers": { "my-math": ${JSON.stringify(math)}, },\r\n}`,
  );
  const claude = writeTempFile(
    'claude.json',
    JSON.stringify({ mcpServers: { 'my-math': { command: 'math', env: { A: '${ABSENT_TOKEN}' } } } }),
  );
  const output = join(directory, 'config.yaml');

  const first = await runToolgate(['init', vsCode, vsCode, claude, '--output', output]);
  expect(first).toMatchObject({ code: 0, output: expect.stringContaining('ABSENT_TOKEN is not set') });
  expect(parse(readFileSync(output, 'utf8')).mcpServers).toEqual({
    'my-math': math,
    'my-math_2': expect.objectContaining({ command: 'math' }),
  });
  expect(statSync(output).mode & 0o077).toBe(0);
  expect(await runToolgate(['init', vsCode, '--output', output])).toMatchObject({
    code: 1,
    output: expect.stringContaining('--force'),
  });
});

test('init keeps the digits of numbers, and disables a server that the client excludes', async () => {
  const servers = '{"a": {"command": "a", "args": [3.10, 1234567890123456789]}, "b": {"command": "b"}}';
  const file = writeTempFile('settings.json', `{"mcpServers": ${servers}, "mcp": {"excluded": ["b"]}}`);
  const output = join(directory, 'gemini.yaml');
  await runToolgate(['init', file, '--output', output]);
  expect(parse(readFileSync(output, 'utf8')).mcpServers).toEqual({
    a: { command: 'a', args: ['3.10', '1234567890123456789'] },
    b: { command: 'b', disabled: true },
  });
});

test('init names the line of broken JSON', async () => {
  const { code, output } = await runToolgate([
    'init',
    writeTempFile('broken.json', '{\n"servers": {\n"a" {}}}'),
    '-o',
    join(directory, 'x.yaml'),
  ]);
  expect([code, output]).toEqual([1, expect.stringContaining('ColonExpected on line 3')]);
});

test('doctor finds each problem, and suggests a fix', async () => {
  const config = {
    mcp_servers: { math: upstreams.config.math, gone: { command: 'no-such-program' } },
    agents: [
      { agent_name: 'up', agent_card_params: { name: 'Up', url: upstreams.url('absent') } },
      { agent_name: 'down', agent_card_params: { name: 'Down', url: `http://${unusedAddress}` } },
      { agent_name: 'cardless', agent_card_url: `http://${unusedAddress}` },
    ],
    toolgate: { embeddings: { model: './no-such-model' }, skills: { folders: ['./no-such-skills'] } },
  };
  const env = {
    NATS_URL: `nats://${unusedAddress}`,
    DATABASE_URL: `postgresql://${unusedAddress}/x`,
    LITELLM_MASTER_KEY: 'sk-1234',
  };
  const { code, stdout } = await runToolgate(
    ['doctor', '--json', '--config', writeTempFile('doctor.yaml', JSON.stringify(config))],
    env,
  );
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { check: 'config', status: 'ok' },
    { check: 'database', status: 'problem', mend: expect.stringContaining('DATABASE_URL') },
    { check: 'bus', status: 'problem', mend: expect.stringContaining('NATS_URL') },
    { check: 'model ./no-such-model', status: 'problem' },
    { check: 'server math', status: 'ok', message: '2 tools' },
    { check: 'server gone', status: 'problem', mend: expect.stringContaining('command') },
    { check: 'agent up', status: 'ok' },
    { check: 'agent down', status: 'problem', message: expect.stringContaining('does not respond') },
    { check: 'agent cardless', status: 'problem', message: expect.stringContaining('could not be fetched') },
    { check: expect.stringMatching(/^skill in .*no-such-skills$/), status: 'problem' },
  ]);
});
