import { createHmac } from 'node:crypto';
import type { HttpClient } from '@toolgate/client/http';
import { parseRequest, ToolgateError } from '@toolgate/contracts';
import {
  isTurnedOff,
  isHttpUrl,
  ServerEntrySchema,
  ServerOperations,
  type ServerBody,
  type ServerPolicyAttributes,
  type ServerView,
} from '@toolgate/contracts/catalog';
import { AuditOperations } from '@toolgate/contracts/keys';
import { AgentOperations } from '@toolgate/contracts/registry';
import { findServer } from '@toolgate/policy';
import { decrypt, decryptMap } from './decrypt.ts';
import type { ReportEntry } from './report.ts';
import type { AgentRow, ServerRow, LitellmTables } from './source.ts';

/** Marks imported agents, so that a later import may update or delete them. A key can also be granted this group. */
const AGENT_GROUP = 'imported-from-litellm';
const SERVER_FINGERPRINT = 'imported_from_litellm';
const AGENT_FINGERPRINT = 'imported_from_litellm';
const DELETED_REASON = 'It was deleted in Toolgate. Add it there to restore it.';

const ENCRYPTED_CREDENTIALS = ['auth_value', 'client_id', 'client_secret'];
/** Columns that hold no setting of an HTTP server. */
const NON_SETTING_COLUMNS = new Set(
  'created_at created_by updated_at updated_by status last_health_check health_check_error command args env'.split(' '),
);

export interface ImportTarget {
  gateway: HttpClient;
  saltKey: string;
  dryRun: boolean;
}

/** The servers on each side. One that both have has the same id in both lists. */
export interface ServerMapping {
  before: ServerPolicyAttributes[];
  after: ServerPolicyAttributes[];
  /** From the id of a server in LiteLLM's database to that of the server with the same name in Toolgate's config. */
  replacedIds: Map<string, string>;
}

function toPolicyAttributes(server: ServerRow | ServerView, id: string = server.server_id): ServerPolicyAttributes {
  const name = server.server_name ?? server.alias ?? id;
  return {
    id,
    name,
    prefix: server.alias ?? name,
    alias: server.alias ?? undefined,
    access_groups: server.mcp_access_groups,
    allow_all_keys: server.allow_all_keys ?? false,
    available_on_public_internet: true,
    allowed_ips: [],
    allowed_tools: [],
    disallowed_tools: [],
    disabled: false,
  };
}

/** Omits each column at its default, which for a column that Toolgate does not know is null, `false`, `[]` or `{}`. */
function selectSettingColumns(columns: object): Record<string, unknown> {
  const settings: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(columns) as [string, unknown][]) {
    if (NON_SETTING_COLUMNS.has(name)) continue;
    const isImplemented = Object.hasOwn(ServerOperations.create.request.shape, name);
    // To LiteLLM an empty `pinned_tools` pins nothing, and here it would serve no tool.
    if (name === 'pinned_tools' && isTurnedOff(value)) settings[name] = null;
    else if (isImplemented || (value !== null && !isTurnedOff(value))) settings[name] = value;
  }
  return settings;
}

function createServerBody(row: ServerRow, saltKey: string): ServerBody {
  const { approval_status: _status, is_byok, spec_path, credentials, static_headers, mcp_info, ...fields } = row;
  if (row.transport === 'stdio' || (spec_path && !isHttpUrl(spec_path)) || is_byok) {
    throw new Error(
      'a stdio or bring-your-own-key server, or one whose spec_path is a file, is not imported. Add it to the config under the same name, then import again.',
    );
  }
  const secrets = ENCRYPTED_CREDENTIALS.flatMap((name) => {
    const value = credentials[name];
    return typeof value === 'string' ? [[name, decrypt(value, saltKey)] as const] : [];
  });
  const body = {
    ...selectSettingColumns(fields),
    ...(spec_path && { spec_path }),
    server_name: toPolicyAttributes(row).name,
    credentials: { ...selectSettingColumns(credentials), ...Object.fromEntries(secrets) },
    static_headers: decryptMap(static_headers, saltKey),
  };
  // Checked here as well as by the gateway, so that a dry run reports the same failures.
  const { server_name: _name, credentials: credentialFields, ...settings } = body;
  parseRequest(ServerEntrySchema, { ...settings, ...credentialFields });
  const fingerprint = createHmac('sha256', saltKey)
    .update(JSON.stringify([body, mcp_info]))
    .digest('base64url');
  return parseRequest(ServerOperations.create.request, {
    ...body,
    mcp_info: { ...mcp_info, [SERVER_FINGERPRINT]: fingerprint },
  });
}

/** A deleted server or agent leaves no row, so the audit log is what prevents a repeat import from restoring it. */
async function wasDeleted(gateway: HttpClient, kind: 'server' | 'agent', id: string): Promise<boolean> {
  const { entries } = await gateway.request(AuditOperations.changes, {
    action: `${kind}.delete`,
    target: id,
    limit: 1,
  });
  return entries.length > 0;
}

/** Reports an error of `work` as a failed entry. Only an unavailable gateway aborts the import. */
async function tryImport(
  entry: Omit<ReportEntry, 'outcome'>,
  work: () => Promise<ReportEntry['outcome']>,
): Promise<ReportEntry> {
  try {
    return { ...entry, outcome: await work() };
  } catch (error) {
    if (error instanceof ToolgateError && error.code === 'unavailable') throw error;
    return { ...entry, outcome: 'failed', reason: (error as Error).message };
  }
}

export async function importServers(
  source: LitellmTables,
  { gateway, saltKey, dryRun }: ImportTarget,
): Promise<{ entries: ReportEntry[]; servers: ServerMapping }> {
  const views = await gateway.request(ServerOperations.list, {});
  const rows = [...source.LiteLLM_MCPServerTable.values()].filter((row) =>
    ['active', 'approved'].includes(row.approval_status ?? 'active'),
  );
  const isImported = (view: ServerView): boolean =>
    view.source === 'api' && view.mcp_info?.[SERVER_FINGERPRINT] !== undefined;
  const local = views.filter((view) => !isImported(view)).map((view) => toPolicyAttributes(view));
  const servers: ServerMapping = { before: [], after: [...local], replacedIds: new Map() };
  const entries: ReportEntry[] = [];

  for (const { server_id, server_name } of views.filter(isImported)) {
    if (rows.some((row) => row.server_id === server_id)) continue;
    if (!dryRun) await gateway.request(ServerOperations.delete, { server_id });
    entries.push({ kind: 'servers', id: server_id, name: server_name, outcome: 'deleted' });
  }

  for (const row of rows) {
    const attributes = toPolicyAttributes(row);
    const identity = { kind: 'servers', id: attributes.id, name: attributes.name } as const;
    const sameNameServer = findServer(local, attributes.id) ?? findServer(local, attributes.name);
    servers.before.push(toPolicyAttributes(row, sameNameServer?.id));
    if (sameNameServer) {
      servers.replacedIds.set(attributes.id, sameNameServer.id);
      entries.push({ ...identity, outcome: 'skipped', reason: "Toolgate's own server of this name takes its grants." });
      continue;
    }
    const stored = views.find(({ server_id }) => server_id === attributes.id);
    if (!stored && (await wasDeleted(gateway, 'server', attributes.id))) {
      entries.push({ ...identity, outcome: 'skipped', reason: DELETED_REASON });
      continue;
    }
    const entry = await tryImport(identity, async () => {
      const body = { ...createServerBody(row, saltKey), server_id: attributes.id };
      if (stored?.mcp_info?.[SERVER_FINGERPRINT] === body.mcp_info?.[SERVER_FINGERPRINT]) return 'unchanged';
      if (!dryRun) await gateway.request(stored ? ServerOperations.update : ServerOperations.create, body);
      return stored ? 'updated' : 'created';
    });
    entries.push(entry);
    if (entry.outcome !== 'failed') servers.after.push(attributes);
    else if (stored) servers.after.push(toPolicyAttributes(stored));
  }

  // LiteLLM's config servers are in no table. They are assumed to be those of Toolgate's config.
  const replacing = new Set(servers.replacedIds.values());
  servers.before.push(...local.filter(({ id }) => !replacing.has(id)));
  return { entries, servers };
}

function createAgentBody(row: AgentRow, saltKey: string): object {
  const { object_permission_id: _permission, static_headers, agent_access_groups, ...fields } = row;
  const body = {
    ...fields,
    static_headers: decryptMap(static_headers, saltKey),
    agent_access_groups: [...agent_access_groups, AGENT_GROUP],
  };
  const fingerprint = createHmac('sha256', saltKey).update(JSON.stringify(body)).digest('base64url');
  return { ...body, litellm_params: { ...row.litellm_params, [AGENT_FINGERPRINT]: fingerprint } };
}

export async function importAgents(
  source: LitellmTables,
  { gateway, saltKey, dryRun }: ImportTarget,
): Promise<ReportEntry[]> {
  const agents = await gateway.request(AgentOperations.list, {});
  const imported = agents.filter(({ agent_access_groups }) => agent_access_groups.includes(AGENT_GROUP));
  const entries: ReportEntry[] = [];
  for (const { agent_id, agent_name } of imported.filter(({ agent_id }) => !source.LiteLLM_AgentsTable.has(agent_id))) {
    if (!dryRun) await gateway.request(AgentOperations.delete, { agent_id });
    entries.push({ kind: 'agents', id: agent_id, name: agent_name, outcome: 'deleted' });
  }
  for (const row of source.LiteLLM_AgentsTable.values()) {
    const identity = { kind: 'agents', id: row.agent_id, name: row.agent_name } as const;
    const stored = imported.find(({ agent_id }) => agent_id === row.agent_id);
    if (!stored && (await wasDeleted(gateway, 'agent', row.agent_id))) {
      entries.push({ ...identity, outcome: 'skipped', reason: DELETED_REASON });
      continue;
    }
    const entry = await tryImport(identity, async () => {
      const body = parseRequest(AgentOperations.replace.request, createAgentBody(row, saltKey));
      if (stored?.litellm_params?.[AGENT_FINGERPRINT] === body.litellm_params?.[AGENT_FINGERPRINT]) return 'unchanged';
      if (!dryRun) await gateway.request(stored ? AgentOperations.replace : AgentOperations.create, body);
      return stored ? 'updated' : 'created';
    });
    entries.push(entry);
  }
  return entries;
}
