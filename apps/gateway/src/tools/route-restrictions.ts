import type { Settings } from '@toolgate/config';
import { isJsonObject } from '@toolgate/json';
import { assertClientAllowed, assertServerScope } from '@toolgate/service-runtime';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { createToolRequestContext } from './tool-request-context.ts';
import { isVirtualName } from './virtual-tools.ts';

function hasScope(request: FastifyRequest): boolean {
  return createToolRequestContext(request, (request.params as { scope?: string }).scope).scope !== undefined;
}

function hasListScope(request: FastifyRequest): boolean {
  const { server_id, mcp_server_name } = request.query as Record<string, unknown>;
  const server = server_id || mcp_server_name;
  return (
    createToolRequestContext(request, server && typeof server === 'string' ? server : undefined).scope !== undefined
  );
}

/** The virtual tools ignore `server_id`, so it counts as a scope only for other tools. */
function hasCallScope(request: FastifyRequest): boolean {
  const { server_id, name } = isJsonObject(request.body) ? request.body : {};
  return hasScope(request) || (Boolean(server_id) && typeof name === 'string' && !isVirtualName(name));
}

/** Maps each route that serves tools to a predicate that returns whether a request names its servers. */
const SCOPE_PREDICATES = new Map<string, (request: FastifyRequest) => boolean>([
  ['/mcp-rest/tools/list', hasListScope],
  ['/mcp-rest/tools/call', hasCallScope],
  ['/v1/mcp/tools', hasScope],
  // The request that opened the stream set the scope.
  ['/mcp/sse/messages', () => true],
  // This route always searches every server of the key, so it has no scope.
  ['/search', () => false],
]);

/** Enforces `mcp_allowed_clients` and `mcp_require_explicit_server_scope` on the routes that are added afterwards. */
export function registerToolRouteRestrictions(server: FastifyInstance, settings: Settings): void {
  server.addHook('onRoute', (route) => {
    const isScoped = SCOPE_PREDICATES.get(route.url) ?? (route.config?.errors === 'mcp' ? hasScope : undefined);
    if (!isScoped) return;
    route.preHandler = [route.preHandler ?? []].flat().concat((request, _reply, done) => {
      const generalSettings = settings.current.general_settings;
      assertClientAllowed(generalSettings, request.caller, request.headers);
      if (generalSettings.mcp_require_explicit_server_scope) assertServerScope(generalSettings, isScoped(request));
      done();
    });
  });
}
