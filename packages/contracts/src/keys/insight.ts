import { z } from 'zod';
import { RoutingOperations } from '../catalog/routing.ts';
import { EmptySchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { AccessSettingsSchema, NameSchema, warnings } from './access.ts';
import { KeyFieldsSchema, KeyReferenceSchema } from './keys.ts';
import { UserRoleSchema } from '../principal.ts';
import { TeamRoleSchema } from './teams.ts';

const ExplanationSchema = z.object({
  allowed: z.boolean(),
  rule: z.string().describe('The setting that decided, such as `team.read_only` or `key.mcp_access_groups`'),
  reason: z.string(),
  client: z.object({ address: z.string(), internal: z.boolean() }),
});
export type Explanation = z.infer<typeof ExplanationSchema>;

export const InsightOperations = {
  whoami: defineOperation({
    service: 'keys',
    name: 'keys.whoami',
    summary: "Show the calling key's identity and client address",
    access: 'key',
    request: EmptySchema,
    response: z.object({
      token: z.string(),
      key_alias: z.string().nullable(),
      user_id: z.string().nullable(),
      user_role: UserRoleSchema.nullable(),
      team_id: z.string().nullable(),
      teams: z.array(z.object({ team_id: z.string(), role: TeamRoleSchema })).describe("The user's teams"),
      expires: TimestampSchema.nullable(),
      mcp_tool_search_enabled: z.boolean(),
      is_child: z.boolean(),
      signed_in: z.boolean().describe('Whether the caller sent an access token, and not a key'),
      client: ExplanationSchema.shape.client,
    }),
    http: [{ method: 'GET', path: '/key/whoami' }],
  }),
  preview: defineOperation({
    service: 'keys',
    name: 'keys.preview',
    summary:
      'Show what `/key/generate`, or with `key` an update, would store and allow from this address, without writing',
    access: 'key',
    request: KeyFieldsSchema.extend({ key: KeyReferenceSchema.optional() }),
    response: RoutingOperations.summarizeAccess.response.extend({ settings: AccessSettingsSchema, warnings }),
    http: [{ method: 'POST', path: '/key/preview' }],
  }),
  explain: defineOperation({
    service: 'keys',
    name: 'keys.explain',
    summary: 'Report which rule allows or denies a tool to a key at an address',
    access: 'viewer',
    request: z.object({
      key: KeyReferenceSchema,
      tool: NameSchema.describe('`<server>-<tool>`, `agent:<name>` or `skill:<name>`'),
      address: z
        .union([z.ipv4(), z.ipv6(), z.literal('bus')])
        .optional()
        .describe("The caller's own when absent"),
    }),
    response: ExplanationSchema,
    http: [{ method: 'POST', path: '/key/explain' }],
  }),
};
