import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseConfig } from '../src/load.ts';
import { ROOT } from '@toolgate/testkit';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createConfigJsonSchema } from './config-schema.ts';
import { createOpenApiDocument } from '@toolgate/contracts/openapi';

const ajv = new Ajv2020({ strict: false, allErrors: true, logger: false });
addFormats.default(ajv);
const validate = ajv.compile(createConfigJsonSchema());

/** The paths that the JSON Schema reports as invalid. */
function listErrorPaths(text) {
  return validate(parse(text)) ? [] : [...new Set(validate.errors.map(({ instancePath }) => instancePath))];
}

function parseWithVariables(text) {
  const names = [...text.matchAll(/os\.environ\/(\w+)/g)].map(([, name]) => name);
  const env = names.map((name) => [name, name.endsWith('URL') ? 'https://example.com' : '1']);
  return parseConfig(text, 'config.yaml', Object.fromEntries(env));
}

const DOCUMENTED = globSync(['README.md', 'docs/**/*.md'], { cwd: ROOT }).flatMap((page) =>
  Array.from(readFileSync(join(ROOT, page), 'utf8').matchAll(/^```yaml\n(.*?)^```/gms), ([, text]) => [page, text]),
);

const LITELLM = `
model_list:
  - model_name: gpt
    litellm_params: { model: azure/gpt, api_base: os.environ/AZURE_URL, api_key: os.environ/AZURE_KEY, api_version: 2024, rpm: 6 }
    model_info: { mode: chat }
router_settings: { routing_strategy: simple-shuffle }
litellm_settings:
  drop_params: true
  success_callback: [langfuse]
  mcp_aliases: { gh: github }
general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY
  database_url: os.environ/DATABASE_URL
  store_model_in_db: true
environment_variables: { PORT: 4000 }
mcp_servers:
  github:
    url: os.environ/GITHUB_URL
    transport: streamable_http
    auth_type: bearer_token
    authentication_token: os.environ/GITHUB_TOKEN
    description:
    allowed_tools:
    timeout: '30'
    spec_version: '2025-03-26'
  files: { transport: stdio, command: npx, args: [-y, server, 8080], env: { DEBUG: true } }
agent_list:
  - agent_name: travel
    agent_card_params: { name: Travel, url: 'https://travel.example', protocolVersion: 1.0 }
    litellm_params: { make_public: true }
    rpm_limit: 10
`;

const CLIENTS = `
mcpServers:
  my-docs: { type: streamable-http, url: '\${DOCS_URL:-https://docs.example}/mcp', headers: { X-Id: 7 } }
  surf: { serverUrl: 'https://surf.example/mcp', disabledTools: [rm], autoApprove: [] }
servers:
  files: { type: stdio, command: npx, args: ['\${workspaceFolder}'] }
`;

test('the docs have examples to check', () => {
  expect(DOCUMENTED.length).toBeGreaterThan(5);
});

test.each([
  ...DOCUMENTED,
  ['the example config', readFileSync(join(ROOT, 'examples/config.yaml'), 'utf8')],
  ['a LiteLLM file', LITELLM],
  ["clients' blocks", CLIENTS],
  ['blank sections', 'mcp_servers:\ntoolgate:\nagents:'],
])('the loader and the schema accept %s (%#)', (_name, text) => {
  expect(() => parseWithVariables(text)).not.toThrow();
  expect(listErrorPaths(text)).toEqual([]);
});

test.each([
  ['mcp_servers: [math]', '/mcp_servers'],
  ['mcp_servers: { a: { description: Nowhere } }', '/mcp_servers/a'],
  ['mcp_servers: { a: { url: docs.example } }', '/mcp_servers/a/url'],
  ['mcp_servers: { a: { command: x, transport: pipe } }', '/mcp_servers/a/transport'],
  ['mcp_servers: { a: { command: x, args: -y } }', '/mcp_servers/a/args'],
  ['mcp_servers: { a: { command: x, timeout: soon } }', '/mcp_servers/a/timeout'],
  ['mcp_servers: { a: { command: x, allow_all_keys: maybe } }', '/mcp_servers/a/allow_all_keys'],
  ['mcpServers: { a: { command: x, type: pipe } }', '/mcpServers/a/type'],
  ['mcpServers: { a: { command: x, headers: [x] } }', '/mcpServers/a/headers'],
  ['agents: [{ agent_card_url: "https://a.example" }]', '/agents/0'],
  ['toolgate: { limits: { request_byte: 1 } }', '/toolgate/limits'],
  ['toolgate: { search: { ranker: best } }', '/toolgate/search/ranker'],
])('the loader rejects `%s`, and the schema reports %s', (text, path) => {
  expect(() => parseWithVariables(text)).toThrow('problem');
  expect(listErrorPaths(text)).toContain(path);
});

test.each([
  ['the OpenAPI document', createOpenApiDocument('1')],
  ['the config schema', createConfigJsonSchema()],
])('the patterns of %s need no syntax that other languages lack', (_name, document) => {
  const found = JSON.stringify(document).matchAll(/"pattern":("(?:[^"\\]|\\.)*")/g);
  const patterns = [...new Set(Array.from(found, ([, quoted]) => JSON.parse(quoted)))];
  const listMatches = (pattern, flags) =>
    ['map{C}', 'é 😀', 'a\0', 'a\u0085'].map((text) => new RegExp(pattern, flags).test(text));
  expect(patterns.filter((pattern) => /\\p\{|\\0|\(\?</i.test(pattern))).toEqual([]);
  for (const pattern of patterns)
    expect([pattern, listMatches(pattern, '')]).toEqual([pattern, listMatches(pattern, 'u')]);
  expect(patterns.map((pattern) => listMatches(pattern, ''))).toContainEqual([true, true, false, false]);
});

test('the committed config.schema.json equals the output of `npm run reference`', () => {
  expect(JSON.parse(readFileSync(join(ROOT, 'config.schema.json'), 'utf8'))).toEqual(createConfigJsonSchema());
});
