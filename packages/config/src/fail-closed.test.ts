import { describe, expect, test } from 'vitest';
import { parseConfig } from './index.ts';

const parse = (text, env = {}) => parseConfig(text, 'config.yaml', env);
const createConfig = (fields, block = 'mcp_servers') =>
  `${block}:\n  a:\n    url: http://localhost/mcp\n    ${fields}\n`;
const parseServer = (fields, env = {}) => parse(createConfig(fields), env).config.mcp_servers.a;

describe('unimplemented settings', () => {
  test.each([
    'guardrails: [pii]',
    'allow_sampling: false',
    'allow_elicitation: false',
    'sandboxEnabled: true',
    'token_validation: { team: a }',
    'approval_status: pending_review',
    'future_limit: 0',
  ])('the server field `%s` is rejected by name in every block', (field) => {
    for (const block of ['mcp_servers', 'mcpServers', 'servers'])
      expect(() => parse(createConfig(field, block))).toThrow(`${block}.a.${field.split(':')[0]}: `);
  });

  test.each([
    ['general_settings: { mcp_disabled_capabilities: [prompts] }', 'mcp_disabled_capabilities'],
    ['general_settings: { mcp_allow_all_keys_respects_mcp_scope: true }', 'mcp_allow_all_keys_respects_mcp_scope'],
    ['general_settings: { require_end_user_mcp_access_defined: true }', 'require_end_user_mcp_access_defined'],
    ['general_settings: { disable_custom_api_keys: true }', 'disable_custom_api_keys'],
    ['general_settings: { custom_key_policy: policy.check }', 'custom_key_policy'],
    ['general_settings: { allowed_routes: [] }', 'allowed_routes'],
    ['general_settings: { mcp_future_feature: false }', 'mcp_future_feature'],
    ['litellm_settings: { mcp_allowed_clients: [] }', 'mcp_allowed_clients'],
    ['litellm_settings: { master_key: sk-1 }', 'master_key'],
    ['litellm_settings: { default_team_params: { rpm_limit: 1 } }', 'default_team_params'],
    ['litellm_settings: { default_key_generate_params: { blocked: true } }', 'blocked'],
    ['litellm_settings: { guardrails: [{ mode: [post_mcp_call] }] }', 'guardrails'],
    ['guardrails: [{ litellm_params: { guardrail: tool_permission, mode: post_call } }]', 'guardrails'],
    ['include: [servers.yaml]', 'include'],
    ['general_settings: { max_parallel_requests: 10 }', 'max_parallel_requests'],
    ['litellm_settings: { default_internal_user_params: { rpm_limit: 2 } }', 'default_internal_user_params'],
    ['litellm_settings: { default_team_settings: [{ rpm_limit: 1 }] }', 'default_team_settings'],
    ['disallowed_tools: &d [x]\nmcp_servers: { b: { command: x, disallowed_tools: *d } }', 'disallowed_tools'],
    ['general_setting: { a: &d [x] }\nmcp_servers: { b: { command: x, disallowed_tools: *d } }', 'general_setting'],
    ['mcp: { excluded: [a] }', 'mcp'],
    ['excludeTools: [rm]', 'excludeTools'],
    ['agents: [{ agent_name: a, agent_card_url: "https://a.example", session_rpm_limit: 1 }]', 'session_rpm_limit'],
  ])('`%s` is rejected', (text, name) => {
    expect(() => parse(text)).toThrow(`${name}: `);
  });

  test.each([
    `${createConfig('')}disallowed_tools: [rm]`,
    `${createConfig('')}  disallowed_tools: [rm]`,
    `${createConfig('')}  disallowed_tools:\n    - rm`,
    `${createConfig('')}read_only: true`,
    createConfig('mcp_info:\n      disallowed_tools: [rm]'),
    'router_settings:\n  disallowed_tools: [rm]',
    'files:\n  command: npx',
  ])('a server setting at the wrong indentation is rejected: %j', (text) => {
    expect(() => parse(text)).toThrow(/indent/i);
  });

  test('LLM proxy settings, inactive restrictions and anchors are accepted', () => {
    const { config, ignored } = parse(`
server_defaults: &defaults { disallowed_tools: [rm] }
router_settings: { routing_strategy: simple-shuffle, allowed_fails: 3, redis_password: "\${ABSENT}" }
credential_list: []
agents: [{ agent_name: a, agent_card_url: "https://a.example", object_permission: {}, enabled: true }]
guardrails: [{ guardrail_name: pii, litellm_params: { guardrail: presidio, mode: pre_call } }]
litellm_settings:
  cache: true
  include_cost_in_streaming_usage: true
  cache_params: { type: redis }
  success_callback: [langfuse]
  allowed_fails: 3
  openai_key: x
  redact_user_api_key_info: true
  default_team_settings: [{ team_id: a, success_callback: [langfuse] }]
  upperbound_key_generate_params: { max_budget: 10, tpm_limit: 100 }
general_settings:
  alerting: [slack]
  always_include_stream_usage: true
  global_max_parallel_requests: 100
  key_management_system: aws_kms
  enable_jwt_auth: true
  litellm_jwtauth: { team_id_jwt_field: team }
  mcp_disabled_capabilities: []
  disable_custom_api_keys: false
mcp_servers:
  a: { <<: *defaults, url: "http://localhost/mcp", guardrails: [], allow_sampling: true, spec_version: "2025-03-26" }`);
    expect(config.mcp_servers.a?.disallowed_tools).toEqual(['rm']);
    expect(ignored).toEqual(expect.arrayContaining(['router_settings', 'mcp_servers.a.spec_version']));
  });

  test('the spellings of Codex and Gemini CLI are implemented', () => {
    const text = `mcpServers:
  a: { httpUrl: "http://localhost/mcp", enabled: false, trust: true, http_headers: { A: b }, tool_timeout_sec: 9 }`;
    expect(parse(text).config.mcpServers.a).toMatchObject({
      url: 'http://localhost/mcp',
      disabled: true,
      static_headers: { A: 'b' },
      timeout: 9,
    });
  });
});

describe('variables', () => {
  test('${NAME} expands in every section, once, and $${NAME} does not', () => {
    const text = `environment_variables: { BASE: "\${HOST}/v1", URL: "\${BASE}/mcp" }
general_settings:
  master_key: \${LITELLM_MASTER_KEY}
  use_x_forwarded_for: \${TRUST:-false}
mcpServers:
  a: { url: "\${URL}", env: { A: os.environ/NESTED, B: "$\${HOST}", C: "\${X-Team}", D: "\${FLAG}" } }`;
    const env = { LITELLM_MASTER_KEY: 'sk-real', HOST: 'http://localhost', NESTED: '${HOST}', FLAG: 'TRUE' };
    const { config } = parse(text, env);
    expect(config.general_settings).toMatchObject({ master_key: 'sk-real', use_x_forwarded_for: false });
    expect(config.mcpServers.a?.url).toBe('http://localhost/v1/mcp');
    expect(config.mcpServers.a?.env).toEqual({ A: '${HOST}', B: '${HOST}', C: '${X-Team}', D: 'TRUE' });
    expect(() => parse(text, { ...env, LITELLM_MASTER_KEY: undefined })).toThrow('LITELLM_MASTER_KEY is not set');
  });

  test.each([
    '$MASTER_KEY',
    '$(MASTER_KEY)',
    '${MASTER_KEY:?required}',
    '${{ secrets.KEY }}',
    '{{ .Values.key }}',
    '%MASTER_KEY%',
    '<your master key>',
    'sk-<key>',
    'os.environ["KEY"]',
    'your-api-key-here',
  ])('%s is never a secret', (placeholder) => {
    const quoted = JSON.stringify(placeholder);
    expect(() => parse(`general_settings: { master_key: ${quoted} }`)).toThrow('placeholder');
    expect(() => parse('general_settings: { master_key: os.environ/A }', { A: placeholder })).toThrow('placeholder');
    for (const name of ['LITELLM_MASTER_KEY', 'TOOLGATE_SECRET', 'LITELLM_SALT_KEY'])
      expect(() => parse('', { [name]: placeholder })).toThrow(`${name} is a placeholder`);
    for (const field of [`auth_value: ${quoted}`, `env: { API_TOKEN: ${quoted} }`])
      expect(() => parseServer(field)).toThrow('placeholder');
  });

  test.each(['pa$$word', '$2b$10$abcDEF', 'a{b}c', '100%sure%'])('%s is a valid secret', (secret) => {
    expect(parseServer(`auth_value: "${secret}"`)?.auth_value).toBe(secret);
  });

  test('an unknown YAML tag is rejected', () => {
    expect(() => parse('general_settings:\n  master_key: !ENV MASTER_KEY')).toThrow('!ENV');
  });
});

describe('unquoted scalars', () => {
  test.each(['012345678901', '3.10', '1234567890123456789', '1e3', '0x1F', '+1', '.inf', 'True'])(
    '%s reaches a string setting as typed',
    (source) => {
      const fields = `args: [${source}], env: { A: ${source}, ${source}: b }, headers: { A: ${source} }`;
      const text = `general_settings: { master_key: ${source} }
mcp_servers: { a: &a { command: x, description: ${source}, ${fields} }, b: { <<: *a } }`;
      const { config } = parse(text);
      expect(config.general_settings.master_key).toBe(source);
      expect(config.mcp_servers.b).toMatchObject({
        description: source,
        args: [source],
        env: { A: source, [source]: 'b' },
        static_headers: { A: source },
      });
    },
  );

  test('a JSON config keeps its digits, and other settings keep their types', () => {
    const server = '{"command": "x", "args": [3.10], "timeout": 1.50, "mcp_info": {"cost": 0.10}, "cwd": null}';
    const { a } = parse(`{"mcpServers": {"a": ${server}}}`).config.mcpServers;
    expect(a).toMatchObject({ args: ['3.10'], timeout: 1.5, mcp_info: { cost: 0.1 } });
    expect(a?.cwd).toBeUndefined();
  });
});

test.each([
  ['authorization_url: https://id.example/authorize', 'authorization_code'],
  ['authorization_url: https://id.example/authorize\n    oauth2_flow: client_credentials', 'client_credentials'],
  ['token_url: https://id.example/token', undefined],
])('auth_type oauth2 with %j has the flow %s', (fields, expected) => {
  expect(parseServer(`auth_type: oauth2\n    ${fields}`)?.oauth2_flow).toBe(expected);
});

test("Cline's transportType and Copilot's tools are implemented", () => {
  expect(parseServer('transportType: sse\n    tools: [add]')).toMatchObject({
    transport: 'sse',
    allowed_tools: ['add'],
  });
  expect(parseServer('tools: []')?.disallowed_tools).toEqual(['*']);
});
