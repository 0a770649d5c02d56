import { randomUUID } from 'node:crypto';
import { finished } from 'node:stream';
import { classifyInboundRequest, isJSONRPCRequest, type JSONRPCRequest } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { Principal } from '@toolgate/contracts/keys';
import { isJsonObject } from '@toolgate/json';
import { Authenticator } from '@toolgate/service-runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { createToolRequestContext } from '../../tools/tool-request-context.ts';
import { McpDispatcherService } from './mcp-dispatcher.service.ts';
import { toProtocolError } from '../handlers/errors.ts';
import type { Cancel, ReplyChannel } from '../handlers/request-context.ts';
import { SessionMessageService } from '../sessions/session-message.service.ts';
import { SessionStreamService } from '../sessions/session-stream.service.ts';
import { pickInputCapabilities, McpSessionService } from '../sessions/mcp-session.service.ts';

/**
 * The HTTP+SSE transport of 2024-11-05. Messages posted to any replica are forwarded to the replica that owns the
 * stream.
 */
@Injectable()
export class LegacySseService {
  constructor(
    private readonly dispatcher: McpDispatcherService,
    private readonly sessions: McpSessionService,
    private readonly messages: SessionMessageService,
    private readonly streams: SessionStreamService,
    private readonly authenticator: Authenticator,
    private readonly settings: Settings,
  ) {}

  async open(request: FastifyRequest, httpReply: FastifyReply): Promise<void> {
    const running = new Map<ReplyChannel, Cancel>();
    let draining = false;
    const endIfDrained = (): void => {
      if (draining && running.size === 0) stream.end();
    };
    const toolContext = createToolRequestContext(request);
    const { id, session } = this.sessions.create(request.caller.principal.id);
    // Each pending input request adds a listener to this response.
    const response = httpReply.raw.setMaxListeners(0);

    const serve = (message: JSONRPCRequest, principal: Principal): void => {
      if (message.method === 'initialize') session.capabilities = pickInputCapabilities(message.params?.capabilities);
      const caller = { ...request.caller, principal, requestId: randomUUID() };
      const requestContext = { toolContext: { ...toolContext, caller }, isModern: false, acceptsStream: true, session };
      const reply: ReplyChannel = {
        response,
        emit: (outgoing) => stream.send(outgoing),
        finish: (outgoing) => {
          if (outgoing) stream.send(outgoing);
          // Deferred, because the SDK may reject a request before `dispatch` has returned.
          queueMicrotask(() => running.delete(reply) && endIfDrained());
        },
      };
      running.set(reply, this.dispatcher.dispatch(message, requestContext, reply));
    };
    const stopListening = this.messages.listen(session, (message) => {
      if (!isJSONRPCRequest(message)) return;
      this.authenticator.authenticate(request.caller).then(
        (principal) => serve(message, principal),
        (thrown: unknown) => {
          const { code, message: text } = toProtocolError(ToolgateError.from(thrown), false);
          stream.send({ jsonrpc: '2.0', id: message.id, error: { code, message: text } });
        },
      );
    });
    finished(response, () => {
      stopListening();
      for (const cancel of running.values()) cancel();
    });
    // `open` awaits a bus request, so NATS has registered the subscription above before the client learns the endpoint.
    const stream = await this.streams.open(httpReply, toolContext, session, () => {
      draining = true;
      endIfDrained();
    });
    const prefix = new URL(this.settings.current.toolgate.public_url ?? 'http://localhost').pathname.replace(/\/$/, '');
    stream.sendEvent('endpoint', `${prefix}/mcp/sse/messages?session_id=${id}`);
  }

  post({ query, caller, body }: FastifyRequest): void {
    const session = this.sessions.find((query as { session_id?: unknown }).session_id, caller.principal.id);
    if (!session) throw new ToolgateError('not_found', 'There is no such session. Open one with GET /mcp/sse.');
    if (!isJsonObject(body) || classifyInboundRequest({ httpMethod: 'POST', body }).kind === 'reject') {
      throw new ToolgateError('invalid_request', 'The body must be one JSON-RPC message.');
    }
    this.messages.post(session, body);
  }
}
