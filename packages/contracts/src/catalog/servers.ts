import { z } from 'zod';
import { connectionShape } from './connection-settings.ts';
import { EmptySchema, JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation, type HttpRoute } from '../operation.ts';
import { accessShape, listingShape, ServerSettingsSchema } from './server.ts';

const StatusSchema = z.enum(['healthy', 'unhealthy', 'unknown']);
export type ServerStatus = z.infer<typeof StatusSchema>;

const ServerViewSchema = z.object({
  ...z.object({ ...connectionShape, ...accessShape, ...listingShape }).partial().shape,
  url: z.string().nullable().describe('With its secrets replaced by `***`; null for a caller who is not an admin'),
  token_url: z.string().optional(),
  server_id: z.string(),
  server_name: z.string(),
  alias: z.string().nullable(),
  prefix: z.string(),
  description: z.string().nullable(),
  source: z.enum(['config', 'api']),
  mcp_access_groups: z.array(z.string()),
  credentials: z.null(),
  status: StatusSchema,
  last_health_check: TimestampSchema.nullable(),
  health_check_error: z.string().nullable(),
  tool_count: z.int(),
  pending_tools: z.int().describe('New or changed tools that wait for approval'),
  warnings: z.array(z.string()).optional().describe('After a write: descriptions that will be hard to find'),
  created_at: TimestampSchema,
  updated_at: TimestampSchema,
});
export type ServerView = z.infer<typeof ServerViewSchema>;

type Patchable<Shape extends Record<string, z.ZodType>> = {
  [Field in keyof Shape]: z.ZodOptional<z.ZodNullable<z.ZodType<z.input<Shape[Field]>, z.input<Shape[Field]>>>>;
};

/** Has no defaults, so that an update can distinguish an omitted field (unchanged) from null (cleared). */
const settingsPatchShape = Object.fromEntries(
  Object.entries(ServerSettingsSchema.shape).map(([field, schema]) => [
    field,
    (schema instanceof z.ZodDefault ? (schema.unwrap() as z.ZodType) : schema).nullish(),
  ]),
) as unknown as Patchable<typeof ServerSettingsSchema.shape>;

/** Keeps unknown fields, so that the service can reject them by name instead of dropping a restriction. */
const ServerBodySchema = z.looseObject({
  ...settingsPatchShape,
  server_name: z.string().nullish(),
  alias: z.string().nullish(),
  mcp_access_groups: z.array(z.string()).nullish(),
  credentials: JsonObjectSchema.nullish().describe('`auth_value`, `client_id`, `client_secret` and `scopes`'),
});
export type ServerBody = z.infer<typeof ServerBodySchema>;

const ServerIdRequestSchema = z.object({ server_id: z.string().describe('An id, a name or an alias') });
const ServerBlockSchema = z.record(z.string(), JsonObjectSchema).optional();

function createRoute(method: HttpRoute['method'], path: string, status?: number): HttpRoute {
  return { method, path: `/v1/mcp/${path}`, status, errors: 'detail' };
}

export const ServerOperations = {
  list: defineOperation({
    service: 'catalog',
    name: 'servers.list',
    summary: "List the key's servers; an admin sees all, with their settings",
    access: 'key',
    request: EmptySchema,
    response: z.array(ServerViewSchema),
    http: [createRoute('GET', 'server')],
  }),
  get: defineOperation({
    service: 'catalog',
    name: 'servers.get',
    summary: 'Read a server',
    access: 'key',
    request: ServerIdRequestSchema,
    response: ServerViewSchema,
    http: [createRoute('GET', 'server/:server_id')],
  }),
  create: defineOperation({
    service: 'catalog',
    name: 'servers.create',
    summary: 'Add a server, and wait up to 5 s for its tools',
    access: 'admin',
    request: ServerBodySchema,
    response: ServerViewSchema,
    http: [createRoute('POST', 'server', 201)],
  }),
  import: defineOperation({
    service: 'catalog',
    name: 'servers.import',
    summary: 'Add every server of a Claude, Cursor or VS Code block, or none',
    access: 'admin',
    // Strict, because a client's file can restrict its servers in another top-level key.
    request: z.strictObject({
      mcpServers: ServerBlockSchema,
      servers: ServerBlockSchema,
      inputs: z.array(z.unknown()).optional().describe("VS Code's prompts, which are not used"),
      $schema: z.string().optional(),
    }),
    response: z.array(ServerViewSchema),
    http: [createRoute('POST', 'server/import', 201)],
  }),
  update: defineOperation({
    service: 'catalog',
    name: 'servers.update',
    summary: 'Change a server. An omitted or masked field is unchanged; null clears it',
    access: 'admin',
    request: ServerBodySchema.extend(ServerIdRequestSchema.shape),
    response: ServerViewSchema,
    http: [createRoute('PUT', 'server', 202)],
  }),
  delete: defineOperation({
    service: 'catalog',
    name: 'servers.delete',
    summary: 'Remove a server and its tools',
    access: 'admin',
    request: ServerIdRequestSchema,
    response: z.null(),
    http: [createRoute('DELETE', 'server/:server_id', 202)],
  }),
  disable: defineOperation({
    service: 'catalog',
    name: 'servers.disable',
    summary: 'Disable a server immediately, including one from the config file',
    access: 'admin',
    request: ServerIdRequestSchema,
    response: ServerViewSchema,
    http: [createRoute('POST', 'server/:server_id/disable')],
  }),
  enable: defineOperation({
    service: 'catalog',
    name: 'servers.enable',
    summary: 'Enable a disabled server',
    access: 'admin',
    request: ServerIdRequestSchema,
    response: ServerViewSchema,
    http: [createRoute('POST', 'server/:server_id/enable')],
  }),
  refresh: defineOperation({
    service: 'catalog',
    name: 'servers.refresh',
    summary: "List a server's tools again, and wait up to 5 s for them",
    access: 'admin',
    request: ServerIdRequestSchema,
    response: ServerViewSchema,
    http: [createRoute('POST', 'server/:server_id/refresh')],
  }),
  health: defineOperation({
    service: 'catalog',
    name: 'servers.health',
    summary: "Report the status of each server's last listing; for an admin, refresh the listings first",
    access: 'key',
    request: z.object({ server_ids: z.union([z.string(), z.array(z.string())]).optional() }),
    response: z.array(z.object({ server_id: z.string(), status: StatusSchema })),
    http: [createRoute('GET', 'server/health')],
  }),
  test: defineOperation({
    service: 'catalog',
    name: 'servers.test',
    summary: 'Test a connection without saving it. With the id of a stored server, the body overrides its settings',
    access: 'admin',
    request: ServerBodySchema,
    response: z.object({
      status: StatusSchema,
      error: z.string().nullable(),
      tools: z.array(z.object({ name: z.string(), description: z.string() })),
    }),
    http: [createRoute('POST', 'server/test')],
    timeoutMs: 120_000,
  }),
  accessGroups: defineOperation({
    service: 'catalog',
    name: 'servers.access-groups',
    summary: "List the access groups of the key's servers",
    access: 'key',
    request: EmptySchema,
    response: z.object({ access_groups: z.array(z.string()) }),
    http: [createRoute('GET', 'access_groups')],
  }),
  rotate: defineOperation({
    service: 'catalog',
    name: 'servers.rotate-credentials',
    summary: "Encrypt every server's credentials again with the current secret",
    access: 'admin',
    request: EmptySchema,
    response: z.object({
      rotated: z.int(),
      unreadable: z.array(z.string()).describe('Servers that no configured secret decrypts'),
    }),
    http: [createRoute('POST', 'credentials/rotate')],
  }),
};
