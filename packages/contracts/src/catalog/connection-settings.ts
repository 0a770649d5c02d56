import { z } from 'zod';
import { CountSchema, TextSchema } from '../fields.ts';
import { SandboxSchema } from './sandbox-settings.ts';

const textMap = z.record(z.string(), TextSchema);

const MAX_SECONDS = 86_400;
/** A call's bus request ends after this long, whatever its server allows. */
export const MAX_CALL_SECONDS = 3_600;

const createSecondsSchema = (max: number): z.ZodCoercedNumber<number | string> =>
  z.coerce.number<number | string>().positive().max(max);

/** Each has a default under `toolgate.upstreams`, which a server may override. */
export const upstreamLimitsShape = {
  timeout: createSecondsSchema(MAX_CALL_SECONDS).describe('Seconds that a call may go without a result or progress'),
  max_duration: createSecondsSchema(MAX_CALL_SECONDS).describe('Seconds that a call may last, however it progresses'),
  connect_timeout: createSecondsSchema(600).describe(
    'Seconds to start or connect to the server and complete the handshake',
  ),
  idle_expiry: createSecondsSchema(MAX_SECONDS).describe('Seconds after which an unused session or process is closed'),
  max_sessions: CountSchema.min(1).describe('Maximum sessions or processes of one server on an executor'),
  max_concurrent_requests: CountSchema.min(1).describe('Calls that an executor runs at once on one server'),
  max_queued_requests: CountSchema.describe('Calls that may wait for one server; further calls get 429'),
};

function isValidRegExp(text: string): boolean {
  try {
    return Boolean(new RegExp(text, 'u'));
  } catch {
    return false;
  }
}

const ArgumentRuleSchema = z
  .strictObject({
    tools: z.array(z.string()).optional().describe('All tools of the server when unset'),
    argument: z.string().min(1).describe('A name, or a dotted path into nested objects'),
    pattern: z.string().refine(isValidRegExp, 'Invalid input: expected a regular expression').optional(),
    under: z
      .string()
      .regex(/^(?:\/|[A-Za-z]:[\\/])/, 'Invalid input: expected an absolute path')
      .optional()
      .describe('The directory that must contain the path'),
  })
  .refine(({ pattern, under }) => pattern !== undefined || under !== undefined, 'A rule needs `pattern` or `under`');
export type ArgumentRule = z.infer<typeof ArgumentRuleSchema>;

const HeaderNameSchema = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'Invalid input: expected an HTTP header name');

/** A change to any of these closes the server's sessions. */
export const sessionShape = {
  transport: z.enum(['http', 'sse', 'stdio']).optional(),
  protocol: z.enum(['legacy', 'modern']).optional().describe('The MCP protocol generation to use; detected when unset'),
  url: z.url({ protocol: /^https?$/ }).optional(),
  spec_path: z.string().trim().min(1).optional().describe('An OpenAPI document: a URL or, in the config file, a file'),
  http_api: z.boolean().optional().describe('A plain HTTP API with no document, whose tools are registered by API'),
  command: z.string().min(1).optional(),
  args: z.array(TextSchema).default([]),
  env: textMap.default({}),
  cwd: z.string().optional(),
  sandbox: SandboxSchema.optional().describe('False runs a stdio server without its sandbox; an object adjusts it'),
  auth_type: z.enum(['none', 'api_key', 'bearer_token', 'token', 'basic', 'authorization', 'oauth2']).default('none'),
  auth_value: TextSchema.optional(),
  oauth2_flow: z.enum(['client_credentials', 'authorization_code']).optional(),
  client_id: TextSchema.optional(),
  client_secret: TextSchema.optional(),
  authorization_url: z.url({ protocol: /^https?$/ }).optional(),
  token_url: z.url({ protocol: /^https?$/ }).optional(),
  token_endpoint_auth_method: z.enum(['client_secret_basic', 'client_secret_post', 'none']).optional(),
  authorization_params: textMap.optional().describe('Additional query parameters of the authorization URL'),
  scopes: z.array(z.string()).default([]),
  static_headers: z.record(HeaderNameSchema, TextSchema).default({}),
  extra_headers: z.array(z.string()).default([]),
  isolation: z.enum(['per_key', 'shared']).default('per_key'),
  forward_roots: z.boolean().optional().describe("Offer a stdio server the caller's roots"),
};

/** The settings of a server that say how to reach and call it. Any of them may hold a secret. */
export const connectionShape = {
  ...sessionShape,
  allowed_params: z.record(z.string(), z.array(z.string())).default({}),
  argument_rules: z.array(ArgumentRuleSchema).optional(),
  validate_arguments: z.boolean().optional().describe("False skips the check against the tools' own schemas"),
  confirm_tools: z.array(z.string()).default([]),
  rpm: CountSchema.optional().describe('Requests a minute that the server takes from all callers together'),
  ...z.object(upstreamLimitsShape).partial().shape,
};
