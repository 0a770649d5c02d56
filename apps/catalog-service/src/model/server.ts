import { ToolgateError } from '@toolgate/contracts';
import {
  isHttpApi,
  getToolPrefix,
  ServerDefinitionSchema,
  ServerPolicyAttributesSchema,
  getTransport,
  type ServerDefinition,
  type ServerPolicyAttributes,
  type ServerSettings,
  type ServerStatus,
} from '@toolgate/contracts/catalog';
import { weakensSandbox } from '@toolgate/contracts/executor';

export interface ServerDraft {
  id: string;
  name: string;
  source: 'config' | 'api' | 'retired';
  position: number;
  settings: ServerSettings;
}

export interface StoredServer extends ServerDraft {
  /** False when no configured secret decrypts its credentials; `settings` then lacks them. */
  decryptable: boolean;
  formerNames: ServerPolicyAttributes['formerNames'];
  disabled: boolean;
  requiresCallerCredential: boolean;
  upstreamInfo: { title?: string; instructions?: string };
  settingsRevision: string;
}

/** The part of a server's row that changes with its tools and its health. */
export interface ServerState {
  id: string;
  settingsRevision: string;
  toolsRevision: string;
  infoRevision: string;
  status: ServerStatus;
  toolCount: number;
}

/** A server as this replica serves it. */
export interface Server extends ServerPolicyAttributes {
  stored: StoredServer;
  attributes: ServerPolicyAttributes;
  definition: ServerDefinition;
  /** Set if the server is disabled by an error instead of by an admin. */
  fault: string | undefined;
}

const STDIO_DENIED_MESSAGE =
  'A stdio server runs a program, so it comes from the config file unless that sets toolgate.catalog.allow_stdio_api.';

const SANDBOX_DENIED_MESSAGE =
  'The API can weaken the sandbox only if the config file sets toolgate.catalog.allow_stdio_api: unsandboxed.';

type StdioPermission = boolean | 'unsandboxed';

/** Returns an error message if `allow_stdio_api` forbids these settings for a server added by API. */
export function getStdioError(settings: ServerSettings, permission: StdioPermission): string | undefined {
  if (getTransport(settings) !== 'stdio' || permission === 'unsandboxed') return undefined;
  if (!permission) return STDIO_DENIED_MESSAGE;
  return weakensSandbox(settings.sandbox) ? SANDBOX_DENIED_MESSAGE : undefined;
}

function getFault({ decryptable, source, settings }: StoredServer, allowsStdio: StdioPermission): string | undefined {
  if (!decryptable) {
    return 'Its credentials were encrypted with a secret that is no longer configured. Restore that secret, or send the connection settings again.';
  }
  return source === 'api' ? getStdioError(settings, allowsStdio) : undefined;
}

export function toServerDefinition({ id, name, settings }: ServerDraft): ServerDefinition {
  const prefix = getToolPrefix(name, settings.alias);
  return ServerDefinitionSchema.parse({ ...settings, id, name, prefix, transport: getTransport(settings) });
}

export function listsOnlyPerCaller(settings: ServerSettings): boolean {
  return settings.list_per_caller || (settings.oauth2_flow === 'authorization_code' && !isHttpApi(settings));
}

export function buildServer(stored: StoredServer, allowsStdio: StdioPermission): Server {
  const fault = getFault(stored, allowsStdio);
  const definition = {
    ...toServerDefinition(stored),
    formerNames: stored.formerNames,
    disabled: stored.settings.disabled || stored.disabled || fault !== undefined,
    perCaller: stored.requiresCallerCredential || listsOnlyPerCaller(stored.settings),
  };
  const attributes = ServerPolicyAttributesSchema.parse(definition);
  return { ...attributes, stored, attributes, definition, fault };
}

export function getServerDescription({ description, mcp_info }: ServerSettings): string | undefined {
  return description ?? (typeof mcp_info?.description === 'string' ? mcp_info.description : undefined);
}

export function requireServer<Found extends { id: string; name: string; alias?: string }>(
  servers: readonly Found[],
  reference: string,
): Found {
  const found =
    servers.find(({ id }) => id === reference) ??
    servers.find(({ name, alias }) => name === reference || alias === reference);
  if (found) return found;
  throw new ToolgateError('not_found', `MCP server '${reference}' not found.`);
}

export function getServerIdentity({ id, name, settings }: ServerDraft): { id: string; name: string; alias?: string } {
  return { id, name, alias: settings.alias };
}
