import type { Config } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';
import { decodeJwt } from 'jose';

type GeneralSettings = Config['general_settings'];
type Headers = Record<string, string | string[] | undefined>;

interface AuthenticatedCaller {
  key: string | undefined;
  principal: Principal;
}

/** The operations that serve tools, prompts or resources, which a caller can also request on the public bus. */
export const MCP_OPERATION_NAMES = new Set([
  'catalog.tools.list',
  'catalog.tools.search',
  'catalog.tools.select',
  'catalog.search.find',
  'executor.tools.call',
  'executor.mcp.relay',
]);

/** The token's signature was verified when its principal was authenticated. */
function readClaim(token: string, path: string): unknown {
  const payload = decodeJwt(token);
  if (Object.hasOwn(payload, path)) return payload[path];
  return path
    .split('.')
    .reduce((node: unknown, step) => (node as Record<string, unknown> | undefined)?.[step], payload);
}

/** An access token is identified by its claim alone, so that a header cannot override the identity provider. */
function findClientId(
  settings: GeneralSettings,
  { key, principal }: AuthenticatedCaller,
  headers: Headers,
): { source: string; clientId: unknown } {
  const claim = settings.litellm_jwtauth.mcp_client_id_jwt_field;
  if (claim && key && principal.signedIn) return { source: `the ${claim} claim`, clientId: readClaim(key, claim) };
  const header = settings.mcp_client_id_header?.toLowerCase();
  if (header) return { source: `the ${header} header`, clientId: headers[header] };
  return { source: 'a header, and general_settings.mcp_client_id_header is not set', clientId: undefined };
}

/** Enforces `general_settings.mcp_allowed_clients`. An empty list allows no client. */
export function assertClientAllowed(settings: GeneralSettings, caller: AuthenticatedCaller, headers: Headers): void {
  if (!settings.mcp_allowed_clients) return;
  const { source, clientId } = findClientId(settings, caller, headers);
  if (settings.mcp_allowed_clients.some(({ value }) => value === clientId)) return;
  const message = `The client application is not listed in mcp_allowed_clients. It is identified by ${source}.`;
  throw new ToolgateError('forbidden', message);
}

/** Enforces `general_settings.mcp_require_explicit_server_scope`. */
export function assertServerScope(settings: GeneralSettings, hasScope: boolean): void {
  if (hasScope || !settings.mcp_require_explicit_server_scope) return;
  throw new ToolgateError(
    'invalid_request',
    'This gateway requires an explicit MCP server scope (mcp_require_explicit_server_scope): connect to /mcp/<server_name> or send the x-mcp-servers header.',
  );
}

/** Applies both settings to the parsed request of one of `MCP_OPERATION_NAMES` that no gateway has checked. */
export function assertBusRequestAllowed(settings: GeneralSettings, caller: AuthenticatedCaller, input: unknown): void {
  const { headers = {}, scope = [], server } = input as { headers?: Headers; scope?: string[]; server?: string };
  assertClientAllowed(settings, caller, headers);
  assertServerScope(settings, scope.length > 0 || Boolean(server));
}
