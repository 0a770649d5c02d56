import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  SUPPORTED_PROTOCOL_VERSIONS,
  type CallToolResult,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Deployment } from '@toolgate/config';
import type { JsonObject } from '@toolgate/json';
import { Logger } from '@toolgate/telemetry';
import { McpSkillsService } from '../../skills/mcp-skills.service.ts';
import { convertHandlerError } from './errors.ts';
import { getRequestContext, type McpRequestContext } from './request-context.ts';
import { McpMethodsService, RELAYED_METHODS } from './mcp-methods.service.ts';
import { SessionStateStore } from '../sessions/session-state.store.ts';
import { SKILL_METHODS, SKILLS_CAPABILITY } from './skill-methods.ts';

export const MODERN_REVISION = '2026-07-28';

const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
  extensions: SKILLS_CAPABILITY,
};

/** The SDK adds these cache fields only to the results of core methods, so extension methods must set them. */
const NOT_CACHEABLE = { ttlMs: 0, cacheScope: 'private' };

const INSTRUCTIONS =
  'This server holds many more tools than it lists. To do a task, first find a tool with mcp_tool_search, then run ' +
  'it with mcp_tool_call, passing its name and arguments that fit its inputSchema. Search before you say that ' +
  'something cannot be done. agent_search finds agents to hand a task to and skill_search finds written ' +
  'instructions; mcp_tool_call uses those too.';

type Handler = (requestContext: McpRequestContext, params: JsonObject, context: ServerContext) => Promise<JsonObject>;

function addInstructions({ toolContext, isProxy }: McpRequestContext, handshakeResult: JsonObject): JsonObject {
  if (isProxy) return { ...handshakeResult, capabilities: { tools: {}, logging: {} } };
  return toolContext.caller.principal.toolSearch ? { ...handshakeResult, instructions: INSTRUCTIONS } : handshakeResult;
}

/**
 * Creates SDK servers. Handlers read all caller state from `McpRequestContext`, so one server can serve concurrent
 * callers.
 */
@Injectable()
export class McpServerFactory {
  readonly serverInfo: { name: string; version: string };

  constructor(
    private readonly methods: McpMethodsService,
    private readonly states: SessionStateStore,
    private readonly skills: McpSkillsService,
    deployment: Deployment,
    private readonly logger: Logger,
  ) {
    this.serverInfo = { name: 'toolgate', version: deployment.version };
  }

  createServer(): Server {
    const server = new Server(this.serverInfo, {
      capabilities: CAPABILITIES,
      supportedProtocolVersions: [MODERN_REVISION, ...SUPPORTED_PROTOCOL_VERSIONS],
    });
    for (const method of ['initialize', 'server/discover']) {
      server.use(method, async (request, context, next) =>
        addInstructions(getRequestContext(context), await next(request, context)),
      );
    }
    server.setRequestHandler('logging/setLevel', ({ params }, context) => {
      const { session, toolContext } = getRequestContext(context);
      if (session)
        this.states.update({
          nonce: session.nonce,
          rootId: toolContext.caller.principal.rootId,
          logLevel: params.level,
        });
      return {};
    });

    this.registerMethod(server, 'tools/list', (requestContext, params) =>
      this.methods.listTools(requestContext, params),
    );
    this.registerMethod(server, 'tools/call', async (requestContext, params, context) => {
      const result = await this.methods.callTool(requestContext, params, context.mcpReq);
      return requestContext.isModern ? result : server.projectCallToolResult(result as CallToolResult, undefined);
    });
    for (const method of RELAYED_METHODS) {
      this.registerMethod(server, method, (requestContext, params, context) =>
        this.methods.relay(method, requestContext, params, context.mcpReq),
      );
    }
    this.registerMethod(server, 'resources/subscribe', (requestContext, params) =>
      this.methods.subscribe(requestContext, params),
    );
    this.registerMethod(server, 'resources/unsubscribe', (requestContext, params) =>
      this.methods.unsubscribe(requestContext, params),
    );
    for (const [method, run] of Object.entries(SKILL_METHODS)) {
      this.registerMethod(server, method, async (requestContext, params) => ({
        ...(await run(this.skills, requestContext, params)),
        ...(requestContext.isModern && NOT_CACHEABLE),
      }));
    }
    return server;
  }

  /**
   * Registers `handler` as middleware, because the SDK parses a request handler's result and drops unknown fields and
   * content types.
   */
  private registerMethod(server: Server, method: string, handler: Handler): void {
    server.use(method, async ({ params = {} }, context) => {
      const requestContext = getRequestContext(context);
      if (requestContext.isProxy && !method.startsWith('tools/')) {
        throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
      }
      try {
        return await handler(requestContext, params, context);
      } catch (thrown) {
        return convertHandlerError(thrown, method, requestContext, this.logger);
      }
    });
  }
}
