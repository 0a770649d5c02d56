import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from './index.ts';

const VALID_CONFIG = `general_settings:
  master_key: sk-1234
mcp_servers:
  math:
    url: http://127.0.0.1:9/mcp
`;

function listProblems(text, env = {}) {
  try {
    parseConfig(text, 'config.yaml', env);
  } catch (error) {
    return error.message.split('\n');
  }
  return [];
}

function writeTempConfig(bytes) {
  const file = join(createTempDirectory(), 'config.yaml');
  writeFileSync(file, bytes);
  return file;
}

test('a byte-order mark and CRLF change nothing', async () => {
  const { config } = await loadConfig(writeTempConfig(`\uFEFF${VALID_CONFIG.replaceAll('\n', '\r\n')}`));
  expect(config).toEqual(parseConfig(VALID_CONFIG, 'clean.yaml').config);
  expect(config.general_settings.master_key).toBe('sk-1234');
});

test('bare CR line ends are read, and a no-break space is named as the cause', () => {
  expect(parseConfig(VALID_CONFIG.replaceAll('\n', '\r'), 'a.yaml')).toEqual(parseConfig(VALID_CONFIG, 'a.yaml'));
  expect(listProblems(VALID_CONFIG.replace('master_key: ', 'master_key:\u00A0')).at(-1)).toContain(
    'Line 2 has a no-break space',
  );
});

test('UTF-16 and a missing file are named as the cause', async () => {
  await expect(loadConfig(writeTempConfig(Buffer.from(`\uFEFF${VALID_CONFIG}`, 'utf16le')))).rejects.toThrow(
    'Save it as UTF-8',
  );
  await expect(loadConfig('absent.yaml')).rejects.toThrow('absent.yaml: there is no such file');
});

test('all problems are listed at once, each with its line, key and fix', () => {
  const text = `general_settings:
  master_key: os.environ/ABSENT
  mcp_trusted_proxy_ranges: [10.0.0.0/33]
mcp_servers:
  math:
    url: http://127.0.0.1:9/mcp
    allowed_tool: [add]
toolgate:
  colour: blue
`;
  expect(listProblems(text)).toEqual([
    'config.yaml has 4 problems:',
    '  line 2: general_settings.master_key: the environment variable ABSENT is not set. Set it.',
    expect.stringMatching(/line 3: general_settings.mcp_trusted_proxy_ranges\[0\]: .*CIDR range such as/),
    '  line 7: mcp_servers.math.allowed_tool: unknown setting. Did you mean allowed_tools?',
    expect.stringMatching(/line 9: toolgate.colour: unknown setting. The settings here are .*limits/),
  ]);
});

test('broken YAML gives its line and quotes nothing', () => {
  const lines = listProblems('general_settings:\n  master_key: sk-secret\n\tport: 1\n');
  expect(lines[1]).toMatch(/line 3: not valid YAML/);
  expect(lines.join()).not.toContain('sk-secret');
});

test('an alias inside its own anchor gives its line, and one outside is followed', () => {
  const server = 'mcp_servers:\n  a: &a\n    url: http://localhost/mcp\n';
  expect(listProblems(`${server}    mcp_info: { self: [*a] }\n`)[1]).toBe(
    '  line 4: an alias is nested inside the value that it refers to.',
  );
  expect(Object.keys(parseConfig(`${server}  b: *a\n`, 'config.yaml').config.mcp_servers)).toEqual(['a', 'b']);
});

test('references resolve in lists and as booleans, also from environment_variables', () => {
  const text = `environment_variables: { OPEN: 'True' }
mcp_servers:
  files: { transport: stdio, command: npx, args: [os.environ/FOLDER, 8080], allow_all_keys: os.environ/OPEN }`;
  expect(parseConfig(text, 'config.yaml', { FOLDER: '/srv' }).config.mcp_servers.files).toMatchObject({
    args: ['/srv', '8080'],
    allow_all_keys: true,
  });
  expect(listProblems(text)[1]).toContain('mcp_servers.files.args[0]: the environment variable FOLDER is not set');
});

test('LiteLLM settings with no effect are named, and their variables need not be set', () => {
  const text = `${VALID_CONFIG}router_settings: { redis_password: os.environ/ABSENT }\nlitellm_settings:
  drop_params: true
  mcp_semantic_tool_filter: { embedding_model: small, similarity_threshold: 0.3 }`;
  expect(parseConfig(text, 'config.yaml', {}).ignored.toSorted()).toEqual([
    'litellm_settings.drop_params',
    'litellm_settings.mcp_semantic_tool_filter.embedding_model',
    'router_settings',
  ]);
});

test.each([
  'general_settings: { custom_auth: auth.check }',
  'guardrails: [{ litellm_params: { mode: pre_mcp_call } }]',
])('ignoring `%s` would widen access, so it is rejected', (text) => {
  expect(listProblems(text)[1]).toContain('would widen access');
});

test.each([
  ['', []],
  ['toolgate: { chat: { default_models: [small] } }', ['small']],
])('with `%s`, a key that names no models gets %j', (text, models) => {
  expect(parseConfig(text, 'config.yaml').config.toolgate.chat.default_models).toEqual(models);
});

test.each(['disabled: true', 'enabled: false'])('a server with `%s` may name unset variables', (setting) => {
  const fields = 'url: os.environ/ABSENT, headers: { A: "${ABSENT}" }';
  const { config } = parseConfig(`mcp_servers: { a: { ${fields}, ${setting} } }`, 'config.yaml', {});
  expect(config.mcp_servers.a?.disabled).toBe(true);
  expect(listProblems(`mcp_servers: { a: { ${fields} } }`)[1]).toContain('ABSENT is not set');
});

test.each([
  ['mcp: { question_timeout: 900 }', [900, 900]],
  ['upstreams: { question_timeout: 900 }', [900, 900]],
  ['mcp: { question_timeout: 30 }, upstreams: { question_timeout: 60 }', [30, 60]],
])('with `%s`, the input request timeouts are %j', (settings, expected) => {
  const { mcp, upstreams } = parseConfig(`toolgate: { ${settings} }`, 'config.yaml').config.toolgate;
  expect([mcp.question_timeout, upstreams.question_timeout]).toEqual(expected);
});
