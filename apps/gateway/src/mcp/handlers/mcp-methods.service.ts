import { CLIENT_CAPABILITIES_META_KEY, LOG_LEVEL_META_KEY } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { parseRequest, ToolgateError } from '@toolgate/contracts';
import { CallOperations, type McpNotification } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { McpSkillsService } from '../../skills/mcp-skills.service.ts';
import { assertCallEnvelope } from '../../tools/arguments.ts';
import { MultiRoundCallService, type CallOptions } from '../../tools/multi-round-call.service.ts';
import { ProxyToolsService } from '../../tools/proxy-tools.service.ts';
import { ToolsService } from '../../tools/tools.service.ts';
import type { McpRequestContext, RequestScope } from './request-context.ts';
import { toLegacyTool } from './legacy-clients.ts';
import { InputRequestService } from './input-request.service.ts';
import { ResourceSubscriptionService } from '../sessions/resource-subscription.service.ts';
import { SessionStateStore } from '../sessions/session-state.store.ts';

export const RELAYED_METHODS = CallOperations.relay.request.shape.method.exclude(['resources/subscribe']).options;
type RelayedMethod = (typeof RELAYED_METHODS)[number];

/**
 * How long the validating subscription stays open, so that the replica with the session's stream can subscribe without
 * a gap.
 */
const SUBSCRIPTION_GRACE_MS = 2_000;

const CALL_PARAMS = ['name', '_meta', 'task', 'inputResponses', 'requestState'];

const ResourceSchema = z.object({ uri: z.string().max(32_000) });

/** Turns MCP requests into requests to the services. */
@Injectable()
export class McpMethodsService {
  constructor(
    private readonly tools: ToolsService,
    private readonly proxyTools: ProxyToolsService,
    private readonly multiRoundCalls: MultiRoundCallService,
    private readonly states: SessionStateStore,
    private readonly subscriptions: ResourceSubscriptionService,
    private readonly skills: McpSkillsService,
    private readonly inputRequests: InputRequestService,
  ) {}

  async listTools({ toolContext, isModern, isProxy }: McpRequestContext, { cursor }: JsonObject): Promise<JsonObject> {
    if (cursor !== undefined && cursor !== null) {
      throw new ToolgateError('invalid_request', 'Invalid cursor: the whole list comes in one page.');
    }
    const { tools, servers } = await (isProxy ? this.proxyTools.list() : this.tools.list(toolContext));
    const outcomes = servers?.map(({ name, alias, status, tool_count }) => [alias ?? name, { status, tool_count }]);
    return {
      tools: isModern ? tools : tools.map(toLegacyTool),
      _meta: outcomes && { 'litellm.ai/server_outcomes': Object.fromEntries(outcomes) },
    };
  }

  callTool(requestContext: McpRequestContext, params: JsonObject, scope: RequestScope): Promise<JsonObject> {
    const { name, arguments: input } = params;
    if (typeof name !== 'string') throw new ToolgateError('invalid_request', 'params.name must be the name of a tool.');
    assertCallEnvelope(params, CALL_PARAMS, requestContext.isProxy ? 'call_tool' : undefined);
    const tools = requestContext.isProxy ? this.proxyTools : this.tools;
    const call = { name, arguments: input, mirroredHeaders: requestContext.isModern };
    return tools.call(requestContext.toolContext, call, this.createCallOptions(requestContext, scope));
  }

  async relay(
    method: RelayedMethod,
    requestContext: McpRequestContext,
    params: JsonObject,
    scope: RequestScope,
  ): Promise<JsonObject> {
    if (method === 'resources/read') {
      const skillFile = await this.skills.read(requestContext.toolContext.caller, parseRequest(ResourceSchema, params));
      if (skillFile) return skillFile;
    }
    const { _meta, ...rest } = params;
    const callOptions = this.createCallOptions(requestContext, scope);
    return this.multiRoundCalls.execute(
      CallOperations.relay,
      requestContext.toolContext,
      { method, params: rest },
      callOptions,
    );
  }

  async subscribe({ toolContext, session }: McpRequestContext, params: JsonObject): Promise<JsonObject> {
    if (!session) throw new ToolgateError('invalid_request', 'A subscription needs a session. Send initialize first.');
    const { uri } = parseRequest(ResourceSchema, params);
    this.subscriptions.assertCapacity(this.states.get(session.nonce).subscriptions.length);
    this.states.assertCapacity(session.nonce, uri);
    const abortController = new AbortController();
    await this.subscriptions.subscribe(toolContext, uri, abortController.signal);
    setTimeout(() => abortController.abort(), SUBSCRIPTION_GRACE_MS).unref();
    this.states.update({ nonce: session.nonce, rootId: toolContext.caller.principal.rootId, subscribe: uri });
    return {};
  }

  async unsubscribe({ toolContext, session }: McpRequestContext, params: JsonObject): Promise<JsonObject> {
    if (session)
      this.states.update({
        nonce: session.nonce,
        rootId: toolContext.caller.principal.rootId,
        unsubscribe: parseRequest(ResourceSchema, params).uri,
      });
    return {};
  }

  private createCallOptions(
    { isModern, acceptsStream, session, reply }: McpRequestContext,
    scope: RequestScope,
  ): CallOptions {
    const { signal } = scope;
    const { progressToken, ...meta } = scope._meta ?? {};
    const fields: CallOptions['fields'] = {
      meta: Object.keys(meta).length > 0 ? meta : undefined,
      progress: acceptsStream && progressToken !== undefined,
    };
    const onEvent = ({ method, params }: McpNotification): void => {
      const clientParams = method === 'notifications/progress' ? { ...params, progressToken } : params;
      // The SDK rejects a notification that the client's protocol version does not define, so it is dropped.
      if (acceptsStream) scope.notify({ method, params: clientParams }).catch(() => undefined);
    };

    if (isModern) {
      const envelope = scope.envelope as JsonObject;
      fields.capabilities = envelope[CLIENT_CAPABILITIES_META_KEY] as JsonObject;
      fields.logLevel = acceptsStream ? (envelope[LOG_LEVEL_META_KEY] as string | undefined) : undefined;
      fields.inputResponses = scope.inputResponses;
      fields.requestState = scope.requestState?.();
      return { fields, signal, onEvent, inputProvider: 'by-retry' };
    }
    if (!acceptsStream) return { fields, signal };
    fields.logLevel = (session && this.states.get(session.nonce).logLevel) ?? 'debug';
    fields.capabilities = session?.capabilities;
    fields.clientSession = session?.nonce;
    const inputProvider: CallOptions['inputProvider'] =
      session && reply && ((inputRequest) => this.inputRequests.requestInput(inputRequest, session, reply, signal));
    return { fields, signal, onEvent, inputProvider };
  }
}
