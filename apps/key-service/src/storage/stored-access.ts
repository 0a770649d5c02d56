import type { BoundAccessSettings } from '@toolgate/policy';
import { z } from 'zod';
import type { Key, Lineage } from './key.ts';

// These schemas check types only. The request schemas also limit sizes and formats, and those limits may be stricter
// than they were when a row was written.
const NameListSchema = z.array(z.string()).nullish();

const ServerReferenceSchema = z.object({ name: z.string(), id: z.string().nullable(), since: z.number().optional() });

const StoredAccessSchema = z.object({
  settings: z.object({
    object_permission: z
      .object({
        mcp_tool_search_enabled: z.boolean().nullish(),
        mcp_servers: NameListSchema,
        mcp_access_groups: NameListSchema,
        mcp_tool_permissions: z.record(z.string(), z.array(z.string())).nullish(),
        agents: NameListSchema,
        agent_access_groups: NameListSchema,
        skills: NameListSchema,
      })
      .nullish(),
    scopes: NameListSchema,
    read_only: z.boolean().nullish(),
    allowed_ips: NameListSchema,
    rpm_limit: z.number().nullish(),
    mcp_rpm_limit: z.record(z.string(), z.number()).nullish(),
    max_parallel_requests: z.number().nullish(),
  }),
  ties: z.array(ServerReferenceSchema),
});

const StoredDelegationSchema = z.object({
  names: z.array(z.string()),
  tools: z.array(z.object({ serverId: z.string(), name: z.string() })),
  agents: z.array(z.string()),
  skills: z.array(z.string()),
});

const StoredLimitSchema = z.object({
  kind: z.enum(['requests', 'parallel']),
  level: z.enum(['key', 'team']),
  limitSubject: z.string(),
  server: ServerReferenceSchema.nullable(),
  max: z.number(),
});

const StoredLineageSchema = z.object({
  rootId: z.string(),
  sources: z.array(
    z.object({
      kind: z.enum(['key', 'team', 'signed_in']),
      id: z.string(),
      limits: z.array(StoredLimitSchema),
      exemptFields: z.array(z.enum(['max_parallel_requests', 'mcp_rpm_limit', 'rpm_limit'])),
    }),
  ),
});

function assertMatchesSchema<Value>(schema: z.ZodType<Value>, value: unknown, label: string): asserts value is Value {
  const { error } = schema.safeParse(value);
  if (error) throw new Error(`The stored ${label} is invalid: ${z.prettifyError(error)}`);
}

/** Returns the JSON value itself, since zod's output would reorder its keys and drop those that the schema omits. */
function parseColumn<Value>(schema: z.ZodType<Value>, json: string, label: string): Value {
  const value: unknown = JSON.parse(json);
  assertMatchesSchema(schema, value, label);
  return value;
}

/** `owner` identifies the row in the error message, as in `team sales`. */
export function parseAccess(json: string, owner: string): BoundAccessSettings {
  const stored = parseColumn(StoredAccessSchema, json, `access of ${owner}`);
  return { settings: stored.settings, serverBindings: stored.ties };
}

export function serializeAccess(access: BoundAccessSettings): string {
  return JSON.stringify({ settings: access.settings, ties: access.serverBindings });
}

export function parseDelegation(json: string, keyId: string): NonNullable<Key['delegation']> {
  return parseColumn(StoredDelegationSchema, json, `delegation of key ${keyId}`);
}

export function parseLineage(json: string, keyId: string): Lineage {
  return parseColumn(StoredLineageSchema, json, `lineage of key ${keyId}`);
}
