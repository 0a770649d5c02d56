import type { JSONRPCRequest } from '@modelcontextprotocol/server';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import type { Cancel, McpRequestContext, ReplyChannel } from '../handlers/request-context.ts';
import { MODERN_REVISION, McpServerFactory } from '../handlers/mcp-server.factory.ts';
import { SessionMessageService } from '../sessions/session-message.service.ts';
import { SharedTransport } from './shared-transport.ts';
import { isRelayableCall, ToolCallRelayService } from './tool-call-relay.service.ts';

function isCancellationFor({ method, params }: JsonObject, request: JSONRPCRequest): boolean {
  return method === 'notifications/cancelled' && isJsonObject(params) && params.requestId === request.id;
}

/** Routes tool calls to the relay, and other requests to a long-lived SDK server for their protocol version. */
@Injectable()
export class McpDispatcherService implements OnModuleInit {
  private readonly modernTransport = new SharedTransport({ era: 'modern', revision: MODERN_REVISION });
  private readonly legacyTransport = new SharedTransport({ era: 'legacy' });

  constructor(
    private readonly servers: McpServerFactory,
    private readonly messages: SessionMessageService,
    private readonly relay: ToolCallRelayService,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.servers.createServer().connect(this.modernTransport);
    await this.servers.createServer().connect(this.legacyTransport);
  }

  /** A session's client may cancel the request through any replica. */
  dispatch(request: JSONRPCRequest, requestContext: McpRequestContext, reply: ReplyChannel): Cancel {
    const { isModern, session } = requestContext;
    requestContext.reply = reply;
    const transport = isModern ? this.modernTransport : this.legacyTransport;
    const target = isRelayableCall(request) ? this.relay : transport;
    if (!session) return target.dispatch(request, requestContext, reply);
    const stopListening = this.messages.listen(session, (message) => isCancellationFor(message, request) && cancel());
    const cancel = target.dispatch(request, requestContext, reply, stopListening);
    return cancel;
  }
}
