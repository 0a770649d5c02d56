import { isJsonObject, type JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { isHttpApi, isHttpUrl } from './http-binding.ts';
import { findPlaceholderSecrets, PLACEHOLDER_SECRET_MESSAGE } from './placeholder-secrets.ts';
import { isIgnorableServerField } from './server-fields.ts';
import { ServerSettingsSchema, type ServerSettings } from './server.ts';
import { intersectToolPatterns } from './tool-patterns.ts';

/** Maps the field names of LiteLLM and MCP clients to Toolgate's field names. */
export const SERVER_FIELD_ALIASES = new Map([
  ['authentication_token', 'auth_value'],
  ['mcp_access_groups', 'access_groups'],
  ['type', 'transport'],
  ['transportType', 'transport'],
  ['headers', 'static_headers'],
  ['http_headers', 'static_headers'],
  ['serverUrl', 'url'],
  ['httpUrl', 'url'],
  ['startup_timeout_sec', 'connect_timeout'],
  ['tool_timeout_sec', 'timeout'],
  ['disabledTools', 'disallowed_tools'],
  ['excludeTools', 'disallowed_tools'],
  ['disabled_tools', 'disallowed_tools'],
  ['includeTools', 'allowed_tools'],
  ['enabled_tools', 'allowed_tools'],
  ['tools', 'allowed_tools'],
]);

export function isServerField(key: string): boolean {
  return Object.hasOwn(ServerSettingsSchema.shape, key) || SERVER_FIELD_ALIASES.has(key);
}

/** Whether `key` is a server field that restricts access, so that it must not be ignored at another indentation. */
export function isServerRestriction(key: string): boolean {
  return isServerField(key) && /tools|allowed_|_only|argument_rules|^disabled$|^sandbox$|public_internet/i.test(key);
}

function isStringArray(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** Every alias of a tool list applies. In a client's allow list, unlike in `allowed_tools`, `[]` allows no tool. */
function mergeToolLists(fields: [string, unknown][]): JsonObject {
  const getLists = (ownField: string): unknown[] =>
    fields
      .filter(([field]) => (SERVER_FIELD_ALIASES.get(field) ?? field) === ownField)
      .filter(([field, value]) => field !== 'allowed_tools' || !isStringArray(value) || value.length > 0)
      .map(([, value]) => value);
  const [allowLists, denyLists] = [getLists('allowed_tools'), getLists('disallowed_tools')];
  // A value of the wrong type is passed on for the schema to reject.
  if (!allowLists.every(isStringArray)) return { allowed_tools: allowLists.find((list) => !isStringArray(list)) };
  if (!denyLists.every(isStringArray)) return { disallowed_tools: denyLists.find((list) => !isStringArray(list)) };
  const allowed = allowLists.length > 0 ? allowLists.reduce(intersectToolPatterns) : undefined;
  if (allowed?.length === 0) denyLists.push(['*']);
  return {
    ...(allowed && { allowed_tools: allowed }),
    ...(denyLists.length > 0 && { disallowed_tools: [...new Set(denyLists.flat())] }),
  };
}

/** Renames aliased fields. A field that is blank in YAML, or sent as null, is unset. */
export function normalizeServerFields(entry: JsonObject): JsonObject {
  const presentFields = Object.entries(entry).filter(
    ([field, value]) => value !== null && !isIgnorableServerField(field, value),
  );
  const settings = Object.fromEntries([
    ...presentFields.filter(([field]) => !SERVER_FIELD_ALIASES.has(field)),
    ...presentFields
      .filter(([field]) => SERVER_FIELD_ALIASES.has(field))
      .map(([field, value]) => [SERVER_FIELD_ALIASES.get(field), value]),
  ]) as JsonObject;
  if (/^streamable[-_]?http$/i.test(String(settings.transport))) settings.transport = 'http';
  if (typeof settings.enabled === 'boolean') {
    settings.disabled ||= !settings.enabled;
    delete settings.enabled;
  }
  return { ...settings, ...mergeToolLists(presentFields) };
}

export function getTransport(settings: ServerSettings): NonNullable<ServerSettings['transport']> {
  const { transport, command, url } = settings;
  // LiteLLM's API writes `sse` on an OpenAPI server too.
  if (isHttpApi(settings)) return 'http';
  if (transport) return transport;
  if (command !== undefined) return 'stdio';
  return /\/sse\/?(\?|$)/.test(url ?? '') ? 'sse' : 'http';
}

function checkHttpApi({ spec_path, command, list_per_caller }: ServerSettings, context: z.RefinementCtx): void {
  const addIssue = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  if (command !== undefined) addIssue('command', 'An HTTP API has a url, and no command');
  if (list_per_caller) addIssue('list_per_caller', 'An HTTP API has the same tools for every caller');
  if (spec_path !== undefined && isHttpUrl(spec_path) && !URL.canParse(spec_path)) addIssue('spec_path', 'Invalid URL');
}

function checkCombination(settings: ServerSettings, context: z.RefinementCtx): void {
  if (isHttpApi(settings)) checkHttpApi(settings, context);
  for (const path of settings.disabled ? [] : findPlaceholderSecrets(settings))
    context.addIssue({ code: 'custom', path, message: PLACEHOLDER_SECRET_MESSAGE });
  for (const key of Object.keys(settings.mcp_info ?? {}).filter(isServerRestriction)) {
    const message = 'this setting has no effect inside mcp_info. Indent it at the level of mcp_info.';
    context.addIssue({ code: 'custom', path: ['mcp_info', key], message });
  }
  if (settings.pin_tools && settings.list_per_caller) {
    const message = 'A server that lists per caller has no one list to pin. Use pinned_tools or allowed_tools';
    context.addIssue({ code: 'custom', path: ['pin_tools'], message });
  }
  const transport = getTransport(settings);
  const field = transport === 'stdio' ? 'command' : 'url';
  if (settings[field] !== undefined || settings.spec_path !== undefined) return;
  context.addIssue({ code: 'custom', path: [field], message: `A server over ${transport} needs a ${field}` });
}

/** Only the authorization code flow has an `authorization_url`, so such a server must not be called as the application. */
export function inferOAuthFlow(settings: ServerSettings): ServerSettings {
  const { auth_type, authorization_url, oauth2_flow } = settings;
  if (auth_type !== 'oauth2' || authorization_url === undefined || oauth2_flow !== undefined) return settings;
  return { ...settings, oauth2_flow: 'authorization_code' };
}

/** One server, as LiteLLM, Claude, Cursor or VS Code write it. */
export const ServerEntrySchema = z.preprocess(
  (entry) => (isJsonObject(entry) ? normalizeServerFields(entry) : entry),
  ServerSettingsSchema.superRefine(checkCombination).overwrite(inferOAuthFlow),
);

/** A name in an `mcpServers` block, where dashes are common. */
export const ClientServerNameSchema = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u, 'A server name has 1 to 200 characters, and no control characters');

/** The prefix has no dash, so two servers' tool names never collide, and no colon, which `agent:` and `skill:` use. */
export function getToolPrefix(name: string, alias: string | undefined): string {
  return (alias ?? name).replaceAll(/[\s:,/-]/g, '_');
}

/** These names are keywords in LiteLLM's grants. */
const RESERVED_NAMES = new Set(['no-mcp-servers', 'all-proxy-mcpservers']);

interface ServerNames {
  id?: string;
  name: string;
  alias?: string;
}

function listLowercaseNames({ id, name, alias }: ServerNames): string[] {
  return [name, getToolPrefix(name, alias), alias ?? name, id ?? name].map((text) => text.toLowerCase());
}

/** Grants and scoped URLs name a server by its id, name or alias, in any case, so each must mean one server. */
export class ServerNameRegistry {
  private readonly serverNamesByAlias = new Map<string, string>();

  constructor(servers: readonly ServerNames[] = []) {
    for (const server of servers) this.register(server);
  }

  /** Registers the server's names. Returns an error message if one is reserved or in use. */
  register(server: ServerNames): string | undefined {
    const names = listLowercaseNames(server);
    const reserved = names.find((name) => RESERVED_NAMES.has(name));
    if (reserved) return `The name ${reserved} is reserved. Choose another.`;
    const [conflictingName] = names.flatMap((name) => this.serverNamesByAlias.get(name) ?? []);
    if (conflictingName) return `The server ${conflictingName} already goes by this id, name or alias. Choose another.`;
    for (const name of names) this.serverNamesByAlias.set(name, server.name);
    return undefined;
  }
}

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` and `${input:id}`, but not LiteLLM's `${X-Header}`. */
const PLACEHOLDER = /\$\{((?:env:)?\w+|input:[\w.-]+)(?::-([^}]*))?\}/g;

/** A copy of a client's entry with each placeholder replaced. */
export function replacePlaceholders(value: unknown, fill: (placeholder: string, fallback?: string) => string): unknown {
  if (typeof value === 'string') {
    return value.replaceAll(PLACEHOLDER, (_match, placeholder: string, fallback?: string) =>
      fill(placeholder, fallback),
    );
  }
  if (Array.isArray(value)) return value.map((item) => replacePlaceholders(item, fill));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, replacePlaceholders(item, fill)]));
}
