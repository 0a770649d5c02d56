import { z } from 'zod';
import { isToolGlob } from '../catalog/tool-patterns.ts';
import { AddressRangeSchema, JsonObjectSchema } from '../fields.ts';

const MAX_NAME_LENGTH = 512;
const MAX_LIST_LENGTH = 50_000;
/** Each glob is tested against each tool of its server. */
const MAX_GLOB_COUNT = 32;
const MAX_METADATA_LENGTH = 65_536;
const MAX_LIMIT = 1_000_000_000;

export const NameSchema = z
  .string()
  .min(1)
  .max(MAX_NAME_LENGTH)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'Invalid input: control characters and lone surrogates are not allowed');

export const NamesSchema = z.array(NameSchema).max(MAX_LIST_LENGTH);

/** The limit is low because lists of models are compared pair by pair. */
export const ModelListSchema = z.array(NameSchema).max(1_000);

export const MetadataSchema = JsonObjectSchema.refine(
  (metadata) => JSON.stringify(metadata).length <= MAX_METADATA_LENGTH,
  `Too big: expected at most ${MAX_METADATA_LENGTH} characters of JSON`,
);

export const LimitValueSchema = z
  .union([z.int(), z.string().regex(/^\d+$/).transform(Number)], {
    error: 'Invalid input: expected a whole number',
  })
  .pipe(z.int().min(0).max(MAX_LIMIT));

/** zod silently drops a `__proto__` key, which would remove that restriction. */
function createServerRecordSchema<Value extends z.ZodType>(
  value: Value,
): z.ZodType<Record<string, z.output<Value>>, Record<string, z.input<Value>>> {
  return z.preprocess(
    (given: Record<string, z.input<Value>>, context) => {
      if (Object.hasOwn(Object(given) as object, '__proto__'))
        context.addIssue('Invalid input: name that server by its id');
      return given;
    },
    z.record(NameSchema, value),
  );
}

export const ToolPatternsSchema = NamesSchema.refine(
  (patterns) => patterns.filter(isToolGlob).length <= MAX_GLOB_COUNT,
  `Too big: expected at most ${MAX_GLOB_COUNT} globs in one list`,
);

const IgnoredNamesSchema = NamesSchema.nullish().describe('Stored for LiteLLM scripts, with no effect');

/** Strict, since a mistyped field could lift a restriction. Absent or null is unset, which differs from `[]`. */
export const ObjectPermissionSchema = z.strictObject({
  mcp_tool_search_enabled: z.boolean().nullish().describe('Show the four search tools. Read on keys only'),
  mcp_servers: NamesSchema.nullish().describe('Ids, names or aliases'),
  mcp_access_groups: NamesSchema.nullish(),
  mcp_tool_permissions: createServerRecordSchema(ToolPatternsSchema)
    .nullish()
    .describe('By server, the only tools allowed: unprefixed names or globs'),
  agents: NamesSchema.nullish().describe('Ids or names'),
  agent_access_groups: NamesSchema.nullish(),
  skills: NamesSchema.nullish().describe('Ids or names'),
  mcp_toolsets: NamesSchema.max(0, 'Toolgate has no toolsets. Use mcp_tool_permissions').nullish(),
  mcp_tool_search_ranking: NameSchema.nullish().describe('Stored with no effect. See toolgate.search.ranker'),
  mcp_tool_search_embedding_model: NameSchema.nullish().describe('Stored with no effect. See toolgate.embeddings'),
  apps: IgnoredNamesSchema,
  vector_stores: IgnoredNamesSchema,
  search_tools: IgnoredNamesSchema,
  models: IgnoredNamesSchema,
  blocked_tools: NamesSchema.nullish().describe('Rejected unless empty. Use mcp_tool_permissions'),
  object_permission_id: NameSchema.nullish().describe('Stored for LiteLLM scripts, with no effect'),
});
export type ObjectPermission = z.infer<typeof ObjectPermissionSchema>;

/** What a key or a team may do. */
export const AccessSettingsSchema = z.object({
  object_permission: ObjectPermissionSchema.nullish(),
  scopes: NamesSchema.nullish().describe('Matched against the scopes that a tool requires'),
  read_only: z.boolean().nullish().describe('Allow only tools that are marked read-only'),
  allowed_ips: z
    .array(
      z.union([AddressRangeSchema, z.literal('bus')], {
        error: 'Invalid input: expected an IP address, a CIDR range or "bus"',
      }),
    )
    .max(1_000)
    .nullish(),
  rpm_limit: LimitValueSchema.nullish().describe('Calls and searches a minute'),
  mcp_rpm_limit: createServerRecordSchema(LimitValueSchema).nullish().describe('Calls a minute, by server'),
  max_parallel_requests: LimitValueSchema.nullish(),
});
export type AccessSettings = z.infer<typeof AccessSettingsSchema>;

export const warnings = z
  .array(z.string())
  .describe('Settings that were accepted but may not have the intended effect');
