import { z } from 'zod';
import { CountSchema, FlagSchema, JsonObjectSchema, TextSchema, TimestampSchema } from '../fields.ts';
import { LimitValueSchema } from '../keys/access.ts';
import { defineOperation } from '../operation.ts';
import { isIgnorableAgentField } from './agent-fields.ts';
import { HttpUrlSchema } from './card.ts';
import { LabelSchema, searchShape } from './fields.ts';

const HeaderNameSchema = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected a header name');
const HeaderValueSchema = TextSchema.pipe(z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, 'expected a header value'));

export const AgentSettingsSchema = z.object({
  agent_id: LabelSchema.optional().describe('Generated when absent'),
  agent_name: LabelSchema,
  agent_card_params: JsonObjectSchema.optional().describe('The card, of A2A 0.3 or 1.0'),
  agent_card_url: HttpUrlSchema.nullish().describe("Where to fetch the card: its own URL, or the agent's base URL"),
  agent_access_groups: z.array(LabelSchema).nullish(),
  static_headers: z.record(HeaderNameSchema, HeaderValueSchema).nullish().describe('Sent with every request'),
  extra_headers: z.array(HeaderNameSchema).nullish().describe("The caller's headers to forward"),
  rpm_limit: LimitValueSchema.nullish().describe('Messages a minute, from all keys together'),
  litellm_params: z.looseObject({ api_key: HeaderValueSchema.nullish().describe('Sent as a bearer token') }).nullish(),
});
export type AgentSettings = z.infer<typeof AgentSettingsSchema>;

/** Keeps LiteLLM's harmless fields, so that the response can warn that they have no effect. */
const AgentRequestSchema = AgentSettingsSchema.loose();

function rejectUnsupportedFields(request: object, context: z.RefinementCtx): void {
  for (const [field, value] of Object.entries(request)) {
    if (Object.hasOwn(AgentSettingsSchema.shape, field) || isIgnorableAgentField(field, value)) continue;
    const message = 'Toolgate does not implement this setting, and ignoring it could widen access. Remove it.';
    context.addIssue({ code: 'custom', path: [field], message });
  }
}

const AgentSchema = z.object({
  agent_id: z.string(),
  agent_name: z.string(),
  tool_name: z.string().describe('The name that `mcp_tool_call` takes'),
  source: z.enum(['api', 'config']),
  agent_card_params: JsonObjectSchema.describe('Only admins see the addresses in it'),
  agent_card_url: z.string().nullable(),
  agent_access_groups: z.array(z.string()),
  static_headers: z.record(z.string(), z.string()).nullable().describe('Masked, and null except for admins'),
  extra_headers: z.array(z.string()).nullable(),
  rpm_limit: z.int().nullable().describe('Null except for admins'),
  litellm_params: JsonObjectSchema.nullable().describe('Masked, and null except for admins'),
  created_at: TimestampSchema,
  updated_at: TimestampSchema,
  search_score: z.number().optional(),
  warnings: z.array(z.string()).optional(),
});
export type Agent = z.infer<typeof AgentSchema>;

const agent_id = z.string().describe("The agent's id or name");
const AGENT_PATH = '/v1/agents/:agent_id';
const errors = 'detail-text';

export const AgentOperations = {
  create: defineOperation({
    service: 'registry',
    name: 'agents.create',
    summary: 'Register an agent',
    access: 'admin',
    request: AgentRequestSchema.superRefine(rejectUnsupportedFields),
    response: AgentSchema,
    http: [{ method: 'POST', path: '/v1/agents', errors }],
  }),
  list: defineOperation({
    service: 'registry',
    name: 'agents.list',
    summary: 'List or search the agents that the key may use',
    access: 'key',
    request: z.object({
      ...searchShape,
      health_check: FlagSchema.default(false).describe('Omit agents that do not respond, or respond with a 5xx'),
      offset: CountSchema.default(0),
      limit: CountSchema.optional().describe('All of them when absent'),
    }),
    response: z.array(AgentSchema),
    http: [{ method: 'GET', path: '/v1/agents', errors: 'named' }],
  }),
  get: defineOperation({
    service: 'registry',
    name: 'agents.get',
    summary: 'Show an agent',
    access: 'key',
    request: z.object({ agent_id }),
    response: AgentSchema,
    http: [{ method: 'GET', path: AGENT_PATH, errors }],
  }),
  replace: defineOperation({
    service: 'registry',
    name: 'agents.replace',
    summary: 'Replace an agent; a masked value keeps the stored one',
    access: 'admin',
    request: AgentRequestSchema.extend({ agent_id }).superRefine(rejectUnsupportedFields),
    response: AgentSchema,
    http: [{ method: 'PUT', path: AGENT_PATH, errors }],
  }),
  update: defineOperation({
    service: 'registry',
    name: 'agents.update',
    summary: 'Change the given fields of an agent; naming `agent_card_url` fetches the card again',
    access: 'admin',
    request: AgentRequestSchema.partial().extend({ agent_id }).superRefine(rejectUnsupportedFields),
    response: AgentSchema,
    http: [{ method: 'PATCH', path: AGENT_PATH, errors }],
  }),
  delete: defineOperation({
    service: 'registry',
    name: 'agents.delete',
    summary: 'Delete an agent',
    access: 'admin',
    request: z.object({ agent_id }),
    response: z.object({ message: z.string() }),
    http: [{ method: 'DELETE', path: AGENT_PATH, errors }],
  }),
};
