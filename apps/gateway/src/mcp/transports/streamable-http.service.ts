import type { IncomingHttpHeaders } from 'node:http';
import {
  SUPPORTED_PROTOCOL_VERSIONS,
  type InboundClassificationOutcome,
  type JSONRPCRequest,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/json';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { sendErrorBody } from '../../http/error-reply.ts';
import type { ToolRequestContext } from '../../tools/tool-request-context.ts';
import { ToolsService } from '../../tools/tools.service.ts';
import { classifyPost } from './classify.ts';
import { McpDispatcherService } from './mcp-dispatcher.service.ts';
import type { McpRequestContext } from '../handlers/request-context.ts';
import { HttpReplyChannel } from './http-reply-channel.ts';
import { OpenStreamRegistry } from '../sessions/open-stream.registry.ts';
import { hijackResponse } from '../../http/hijack-response.ts';
import { SdkHttpService } from './sdk-http.service.ts';
import { MODERN_REVISION } from '../handlers/mcp-server.factory.ts';
import { SessionMessageService } from '../sessions/session-message.service.ts';
import { SessionStateStore } from '../sessions/session-state.store.ts';
import { SessionStreamService } from '../sessions/session-stream.service.ts';
import { McpSessionService, type Session } from '../sessions/mcp-session.service.ts';

/** The SDK has the same limit, but validates every message of a batch first. */
const MAX_BATCH_SIZE = 100;
const SESSION_HEADER = 'mcp-session-id';

function isResponseOrCancellation({ method }: JsonObject): boolean {
  return method === undefined || method === 'notifications/cancelled';
}

function acceptsStreams({ accept }: IncomingHttpHeaders): boolean {
  return accept?.includes('text/event-stream') ?? false;
}

/**
 * Returns whether this is a tool call whose headers equal its body's values without decoding. The SDK validates all
 * other requests.
 */
function isPlainCall(
  { message, classification }: InboundClassificationOutcome & { kind: 'modern' },
  headers: IncomingHttpHeaders,
): boolean {
  const name = headers['mcp-name'];
  return (
    'id' in message &&
    classification.revision === MODERN_REVISION &&
    headers['mcp-protocol-version'] === MODERN_REVISION &&
    headers['mcp-method'] === 'tools/call' &&
    typeof name === 'string' &&
    name === message.params?.name &&
    !name.startsWith('=?')
  );
}

/** MCP's Streamable HTTP transport, for all protocol versions on one endpoint. */
@Injectable()
export class StreamableHttpService {
  constructor(
    private readonly dispatcher: McpDispatcherService,
    private readonly sdk: SdkHttpService,
    private readonly sessions: McpSessionService,
    private readonly states: SessionStateStore,
    private readonly sessionStreams: SessionStreamService,
    private readonly messages: SessionMessageService,
    private readonly streams: OpenStreamRegistry,
    private readonly tools: ToolsService,
    private readonly settings: Settings,
  ) {}

  serve(request: FastifyRequest, reply: FastifyReply, toolContext: ToolRequestContext, isProxy = false): unknown {
    if (request.method === 'POST') return this.handlePost(request, reply, toolContext, isProxy);
    const session = this.findSession(request);
    if (session && request.method === 'GET' && acceptsStreams(request.headers))
      return this.sessionStreams.open(reply, toolContext, session);
    if (session && request.method === 'DELETE') {
      this.states.update({ nonce: session.nonce, rootId: toolContext.caller.principal.rootId, ended: true });
      return void reply.status(200).send();
    }
    const error = { code: -32_600, message: 'POST an MCP message here. GET and DELETE need a session.' };
    reply.status(405).header('allow', 'POST').send({ jsonrpc: '2.0', error, id: null });
  }

  private handlePost(
    request: FastifyRequest,
    reply: FastifyReply,
    toolContext: ToolRequestContext,
    isProxy: boolean,
  ): void | Promise<void> {
    const { headers, body } = request;
    if (body === undefined)
      throw new ToolgateError('malformed_json', 'The request has no body. Send a JSON-RPC message.');
    if (Array.isArray(body) && body.length > MAX_BATCH_SIZE) {
      const error = { code: -32_600, message: `Invalid Request: Batch must not exceed ${MAX_BATCH_SIZE} messages` };
      return void reply.status(400).send({ jsonrpc: '2.0', error, id: null });
    }
    const version = headers['mcp-protocol-version'] as string | undefined;
    const outcome = classifyPost(headers, body);
    const requestContext: McpRequestContext = {
      toolContext,
      isProxy,
      isModern: outcome.kind !== 'legacy',
      acceptsStream: acceptsStreams(headers),
    };

    if (outcome.kind === 'reject') return this.sdk.serveModern(request, reply, requestContext);
    if (outcome.kind === 'modern') {
      if (isPlainCall(outcome, headers)) return this.dispatchRequest(body as JSONRPCRequest, reply, requestContext);
      const isListenRequest = outcome.message.method === 'subscriptions/listen';
      return isListenRequest
        ? this.sdk.listen(request, reply, requestContext)
        : this.sdk.serveModern(request, reply, requestContext);
    }
    if (outcome.reason === 'initialize') return this.initialize(body as JSONRPCRequest, reply, requestContext);

    const session = (requestContext.session = this.findSession(request));
    const isKnownVersion = version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version);
    if (outcome.reason === 'no-claim' && isKnownVersion)
      return this.dispatchRequest(body as JSONRPCRequest, reply, requestContext);
    for (const message of [body].flat() as JsonObject[]) {
      if (session && isResponseOrCancellation(message)) this.messages.post(session, message);
    }
    if (outcome.reason === 'batch' || !isKnownVersion) return this.sdk.serveLegacy(request, reply, requestContext);
    reply.status(202).send();
  }

  private async initialize(
    message: JSONRPCRequest,
    reply: FastifyReply,
    requestContext: McpRequestContext,
  ): Promise<void> {
    const { toolContext } = requestContext;
    // Reject a scope that matches no server during `initialize`, where the user who configures the client sees the
    // error.
    try {
      if (toolContext.scope) await this.tools.getAccess(toolContext);
    } catch (error) {
      if (!(error instanceof ToolgateError && error.code === 'forbidden')) throw error;
      return sendErrorBody(reply, error, { detail: { error: error.message } });
    }
    reply.header(
      SESSION_HEADER,
      this.sessions.create(toolContext.caller.principal.id, message.params?.capabilities).id,
    );
    this.dispatchRequest(message, reply, requestContext);
  }

  private dispatchRequest(message: JSONRPCRequest, reply: FastifyReply, requestContext: McpRequestContext): void {
    const response = hijackResponse(reply);
    const registerStream = (): void =>
      this.streams.registerCall(response, {
        toolContext: requestContext.toolContext,
        close: (reason) => cancel(reason),
      });
    const httpReply = new HttpReplyChannel(
      response,
      requestContext,
      this.settings.current.toolgate.mcp,
      registerStream,
    );
    const cancel = this.dispatcher.dispatch(message, requestContext, httpReply);
    // A client with a session cancels with `notifications/cancelled`, so a lost connection must not cancel its call.
    if (!requestContext.session) response.once('close', () => cancel());
  }

  private findSession({ headers, caller }: FastifyRequest): Session | undefined {
    return this.sessions.find(headers[SESSION_HEADER], caller.principal.id);
  }
}
