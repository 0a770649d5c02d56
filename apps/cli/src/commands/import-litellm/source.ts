import { SetupError } from '@toolgate/config';
import { JsonObjectSchema } from '@toolgate/contracts';
import { parseJson } from '@toolgate/json';
import { Client, escapeIdentifier } from 'pg';
import { z } from 'zod';

// Columns differ between LiteLLM's releases, so nearly all are optional here.
function withDefault<Value extends z.ZodType, Default>(
  schema: Value,
  defaultValue: Default,
): z.ZodType<z.output<Value> | Default> {
  return schema.nullish().transform((value) => value ?? defaultValue);
}

/** LiteLLM writes some JSON columns as a string that holds JSON. */
function jsonColumn<Value extends z.ZodType>(value: Value): z.ZodType<z.output<Value>> {
  return z.preprocess(
    (stored) => (typeof stored === 'string' && /^\s*([[{"]|null$)/.test(stored) ? parseJson(stored) : stored),
    value,
  );
}

const text = withDefault(
  z.string().transform((value) => value || null),
  null,
);
const list = withDefault(z.array(z.string()), [] as string[]);
const flag = withDefault(z.boolean(), false);
const count = withDefault(z.number(), null);
const object = jsonColumn(withDefault(JsonObjectSchema, {} as Record<string, unknown>));
/** Prisma stores times in UTC, without a zone. */
const time = text.transform(
  (value) => value && new Date(/(Z|[+-]\d\d:\d\d)$/.test(value) ? value : `${value}Z`).toISOString(),
);
const secretMap = jsonColumn(z.union([z.string(), z.record(z.string(), z.string())]).nullish());
const limits = { rpm_limit: count, max_parallel_requests: count };
const budgets = {
  max_budget: count,
  model_max_budget: object,
  tpm_limit: count,
  tpd_limit: count,
  budget_limits: jsonColumn(z.unknown().optional()),
};
const modelColumns = { models: list, policies: list, ...budgets };
const permissionColumns = { object_permission_id: text };

const TABLES = {
  LiteLLM_VerificationToken: z.object({
    token: z.string(),
    key_name: text,
    key_alias: text,
    expires: time,
    created_at: time,
    blocked: flag,
    user_id: text,
    team_id: text,
    organization_id: text,
    project_id: text,
    agent_id: text,
    budget_id: text,
    metadata: object,
    allowed_routes: list,
    allowed_ips: list,
    access_group_ids: list,
    ...limits,
    ...modelColumns,
    ...permissionColumns,
  }),
  LiteLLM_TeamTable: z.object({
    team_id: z.string(),
    team_alias: text,
    organization_id: text,
    blocked: flag,
    metadata: object,
    // The column's default is `{}`.
    members_with_roles: jsonColumn(z.array(z.object({ user_id: text, role: z.string() })).catch([])),
    team_member_permissions: list,
    access_group_ids: list,
    ...limits,
    ...modelColumns,
    ...permissionColumns,
  }),
  LiteLLM_UserTable: z.object({
    user_id: z.string(),
    user_email: text,
    user_alias: text,
    user_role: text,
    metadata: object,
    ...limits,
    ...modelColumns,
    ...permissionColumns,
  }),
  LiteLLM_ObjectPermissionTable: z.object({
    object_permission_id: z.string(),
    mcp_servers: list,
    mcp_access_groups: list,
    mcp_tool_permissions: jsonColumn(withDefault(z.record(z.string(), list), {} as Record<string, string[]>)),
    mcp_tool_search_enabled: withDefault(z.boolean(), undefined),
    mcp_toolsets: list,
    blocked_tools: list,
    mcp_auth_profiles: object,
    agents: list,
    agent_access_groups: list,
  }),
  LiteLLM_MCPServerTable: z
    .object({
      server_id: z.string(),
      server_name: text,
      alias: text,
      description: text,
      url: text,
      spec_path: text,
      transport: text,
      auth_type: text,
      oauth2_flow: text,
      token_url: text,
      credentials: object,
      static_headers: secretMap,
      extra_headers: list,
      mcp_info: object,
      mcp_access_groups: list,
      allowed_tools: list,
      tool_name_to_description: object,
      allow_all_keys: flag,
      available_on_public_internet: withDefault(z.boolean(), true),
      approval_status: text,
      is_byok: flag,
      // Every other column is validated as a server setting, so that no restriction is dropped.
    })
    .catchall(jsonColumn(z.unknown())),
  LiteLLM_AgentsTable: z.object({
    agent_id: z.string(),
    agent_name: z.string(),
    agent_card_params: object,
    enabled: withDefault(z.boolean(), true),
    session_rpm_limit: count,
    rpm_limit: count,
    litellm_params: object,
    static_headers: secretMap,
    extra_headers: list,
    agent_access_groups: list,
    ...permissionColumns,
  }),
  LiteLLM_AccessGroupTable: z.object({
    access_group_id: z.string(),
    access_mcp_server_ids: list,
    access_agent_ids: list,
    access_model_names: list,
  }),
  LiteLLM_OrganizationTable: z.object({ organization_id: z.string(), budget_id: text, ...permissionColumns }),
  LiteLLM_ProjectTable: z.object({ project_id: z.string(), budget_id: text, blocked: flag, ...permissionColumns }),
  LiteLLM_BudgetTable: z.object({
    budget_id: z.string(),
    ...limits,
    ...budgets,
    model_rpm_limit: object,
    model_tpm_limit: object,
    allowed_models: list,
  }),
  LiteLLM_TeamMembership: z.object({ user_id: z.string(), team_id: z.string(), budget_id: text }),
};

type Table = keyof typeof TABLES;
type TableRow<Name extends Table> = z.output<(typeof TABLES)[Name]>;
export type KeyRow = TableRow<'LiteLLM_VerificationToken'>;
export type TeamRow = TableRow<'LiteLLM_TeamTable'>;
export type UserRow = TableRow<'LiteLLM_UserTable'>;
export type PermissionRow = TableRow<'LiteLLM_ObjectPermissionTable'>;
export type ServerRow = TableRow<'LiteLLM_MCPServerTable'>;
export type BudgetRow = TableRow<'LiteLLM_BudgetTable'>;
export type AgentRow = TableRow<'LiteLLM_AgentsTable'>;

/** Each table's rows by their id, which is the first column above, or the result of `getMembershipId`. Looking up null finds nothing. */
export type LitellmTables = { [Name in Table]: Map<string | null, TableRow<Name>> };

export function getMembershipId({ user_id, team_id }: Pick<KeyRow, 'user_id' | 'team_id'>): string {
  return JSON.stringify([user_id, team_id]);
}

async function readTable(client: Client, table: Table): Promise<Map<string, unknown>> {
  const schema = TABLES[table];
  const name = escapeIdentifier(table);
  const found = await client.query<{ id: unknown }>('SELECT to_regclass($1) AS id', [name]);
  if (found.rows[0]?.id === null) {
    if (table !== 'LiteLLM_VerificationToken') return new Map();
    throw new SetupError(`This is not a LiteLLM database: it has no table ${table}.`);
  }
  const [idColumn = ''] = Object.keys(schema.shape);
  const { rows } = await client.query<{ id: string; row: string }>(
    `SELECT ${idColumn} AS id, to_json(record)::text AS row FROM ${name} AS record ORDER BY 1`,
  );
  return new Map(
    rows.map(({ id, row }) => {
      const parsed = schema.safeParse(parseJson(row));
      const isMembership = table === 'LiteLLM_TeamMembership';
      if (parsed.success)
        return [isMembership ? getMembershipId(parsed.data as TableRow<typeof table>) : id, parsed.data];
      throw new SetupError(
        `Row ${id} of ${table} cannot be read, so nothing was imported.\n${z.prettifyError(parsed.error)}`,
      );
    }),
  );
}

/** Reads every table from one snapshot, in a read-only transaction. */
export async function readSource(databaseUrl: string): Promise<LitellmTables> {
  const url = URL.parse(databaseUrl);
  if (!url?.protocol.startsWith('postgres')) throw new SetupError('The database URL must start with postgresql://.');
  const client = new Client({ connectionString: databaseUrl, connectionTimeoutMillis: 15_000 });
  try {
    await client.connect();
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
    const schema = url.searchParams.get('schema');
    if (schema) await client.query(`SET LOCAL search_path TO ${escapeIdentifier(schema)}`);
    const tables = [];
    for (const table of Object.keys(TABLES) as Table[]) tables.push([table, await readTable(client, table)]);
    return Object.fromEntries(tables) as LitellmTables;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const { message, code } = error as NodeJS.ErrnoException;
    throw new SetupError(`Cannot read LiteLLM's database at ${url.host}: ${message || code}`);
  } finally {
    await client.end();
  }
}
