import { z } from 'zod';
import { CountSchema, FlagSchema, JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { AccessSettingsSchema, MetadataSchema, NameSchema, NamesSchema, warnings } from './access.ts';
import { DurationSchema } from './duration.ts';

const SecretSchema = z
  .string()
  .nullish()
  .describe('sk- and 13 to 500 more printable characters. Generated when absent');

export const KeyReferenceSchema = NameSchema.describe('The key or its hash');

/** LiteLLM's route groups that hold the MCP routes. */
export const MCP_ROUTE_GROUPS = ['mcp_routes', 'llm_api_routes'];

const keyFields = {
  ...AccessSettingsSchema.shape,
  key_alias: NameSchema.nullish(),
  user_id: NameSchema.nullish(),
  team_id: NameSchema.nullish(),
  duration: DurationSchema.or(z.literal('-1')).nullish().describe('How long from now it lasts; null or -1 is for ever'),
  blocked: z.boolean().nullish(),
  metadata: MetadataSchema.nullish(),
  allowed_routes: NamesSchema.refine(
    (routes) => routes.length === 0 || routes.some((route) => MCP_ROUTE_GROUPS.includes(route)),
    `Toolgate honours only the route groups ${MCP_ROUTE_GROUPS.join(' and ')}`,
  )
    .nullish()
    .describe('When set, the key uses tools and manages nothing'),
  key_type: z.enum(['default', 'llm_api']).nullish().describe('`llm_api` sets `allowed_routes`'),
};

/** Keeps unknown fields, so that the service can reject them or warn about them by name. */
export const KeyFieldsSchema = z.looseObject(keyFields);
export type KeyFields = z.infer<typeof KeyFieldsSchema>;

export const NewKeySchema = KeyFieldsSchema.extend({ key: SecretSchema });
export type NewKey = z.infer<typeof NewKeySchema>;

export const KeyViewSchema = z.looseObject({
  ...AccessSettingsSchema.shape,
  token: z.string().describe("The key's hash"),
  key_name: z.string().describe('Its last four characters'),
  key_alias: z.string().nullable(),
  user_id: z.string().nullable(),
  team_id: z.string().nullable(),
  expires: TimestampSchema.nullable(),
  blocked: z.boolean(),
  allowed_routes: z.array(z.string()),
  metadata: JsonObjectSchema,
  tools: z.array(z.string()).optional().describe('On a child key, what it was made for'),
  created_at: TimestampSchema,
  created_by: z.string().nullable(),
  updated_at: TimestampSchema,
});
export type KeyView = z.infer<typeof KeyViewSchema>;

export const IssuedKeySchema = KeyViewSchema.extend({
  key: z.string().describe('The secret, shown only this once'),
  token_id: z.string(),
  warnings,
});
export type IssuedKey = z.infer<typeof IssuedKeySchema>;

const KeyRequestSchema = z.object({ key: KeyReferenceSchema });
const page = CountSchema.min(1).max(1_000_000).default(1);
export const pageShape = { page, size: CountSchema.min(1).max(100).default(10) };

export const KeyOperations = {
  generate: defineOperation({
    service: 'keys',
    name: 'keys.generate',
    summary: 'Create a key',
    access: 'key',
    request: NewKeySchema,
    response: IssuedKeySchema,
    http: [{ method: 'POST', path: '/key/generate' }],
  }),
  child: defineOperation({
    service: 'keys',
    name: 'keys.child',
    summary: "Create a short-lived key for some of the calling key's tools",
    access: 'key',
    request: z.strictObject({
      tools: z.array(NameSchema).min(1).max(200).describe('`<server>-<tool>`, `agent:<name>` or `skill:<name>`'),
      duration: DurationSchema.optional().describe('An hour when absent, and never past the expiry of the parent'),
      mcp_tool_search_enabled: z.boolean().optional().describe('When absent, on only if an agent or skill is named'),
      metadata: MetadataSchema.optional(),
    }),
    response: IssuedKeySchema,
    http: [{ method: 'POST', path: '/key/child' }],
  }),
  info: defineOperation({
    service: 'keys',
    name: 'keys.info',
    summary: 'Show a key, by default the calling one',
    access: 'key',
    request: KeyRequestSchema.partial(),
    response: z.object({ key: z.string(), info: KeyViewSchema.omit({ token: true }) }),
    http: [{ method: 'GET', path: '/key/info' }],
  }),
  list: defineOperation({
    service: 'keys',
    name: 'keys.list',
    summary: 'List a page of the keys that the caller may see',
    access: 'key',
    request: z.object({
      ...pageShape,
      user_id: NameSchema.optional(),
      team_id: NameSchema.optional(),
      key_alias: NameSchema.optional(),
      key_hash: NameSchema.optional(),
      search: NameSchema.optional().describe('Part of an alias, in any case'),
      parent: KeyReferenceSchema.optional().describe('List the child keys that descend from this key instead'),
      return_full_object: FlagSchema.default(false),
      include_team_keys: FlagSchema.default(false).describe("Add the keys of the caller's teams"),
      sort_by: z.enum(['created_at', 'updated_at', 'expires', 'key_alias', 'token']).default('created_at'),
      sort_order: z.preprocess(
        (order) => (typeof order === 'string' ? order.toLowerCase() : order),
        z.enum(['asc', 'desc']).default('desc'),
      ),
    }),
    response: z.object({
      keys: z.array(z.union([z.string(), KeyViewSchema])).describe('Hashes, unless `return_full_object` is set'),
      total_count: z.int(),
      current_page: z.int(),
      total_pages: z.int(),
    }),
    http: [{ method: 'GET', path: '/key/list' }],
  }),
  update: defineOperation({
    service: 'keys',
    name: 'keys.update',
    summary: 'Change a key. An omitted field is unchanged, in `object_permission` too; null clears it',
    access: 'key',
    request: KeyFieldsSchema.extend(KeyRequestSchema.shape),
    response: KeyViewSchema.extend({ key: z.string(), warnings }),
    http: [{ method: 'POST', path: '/key/update' }],
  }),
  regenerate: defineOperation({
    service: 'keys',
    name: 'keys.regenerate',
    summary: 'Give a key a new secret, and change it as an update would',
    access: 'key',
    request: KeyFieldsSchema.extend({
      ...KeyRequestSchema.shape,
      new_key: SecretSchema,
      grace_period: DurationSchema.nullish().describe('How long the old secret still works'),
    }),
    response: IssuedKeySchema,
    http: [
      { method: 'POST', path: '/key/regenerate' },
      { method: 'POST', path: '/key/:key/regenerate' },
    ],
  }),
  block: defineOperation({
    service: 'keys',
    name: 'keys.block',
    summary: 'Block a key and its children',
    access: 'key',
    request: KeyRequestSchema,
    response: KeyViewSchema,
    http: [{ method: 'POST', path: '/key/block' }],
  }),
  unblock: defineOperation({
    service: 'keys',
    name: 'keys.unblock',
    summary: 'Unblock a key',
    access: 'key',
    request: KeyRequestSchema,
    response: KeyViewSchema,
    http: [{ method: 'POST', path: '/key/unblock' }],
  }),
  delete: defineOperation({
    service: 'keys',
    name: 'keys.delete',
    summary: 'Delete keys and their children: all of those named, or none',
    access: 'key',
    request: z.object({
      keys: z.array(KeyReferenceSchema).max(1_000).nullish(),
      key_aliases: z.array(NameSchema).max(1_000).nullish(),
    }),
    response: z.object({ deleted_keys: z.array(z.string()) }),
    http: [{ method: 'POST', path: '/key/delete' }],
  }),
};
