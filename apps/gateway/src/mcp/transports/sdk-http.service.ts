import { setMaxListeners } from 'node:events';
import { finished } from 'node:stream';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type JSONRPCRequest, type McpHttpHandler } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { isJsonObject } from '@toolgate/json';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { toAuthInfo, type McpRequestContext } from '../handlers/request-context.ts';
import { OpenStreamRegistry } from '../sessions/open-stream.registry.ts';
import { hijackResponse } from '../../http/hijack-response.ts';
import { ResourceSubscriptionService } from '../sessions/resource-subscription.service.ts';
import { McpServerFactory } from '../handlers/mcp-server.factory.ts';

/**
 * Serves requests through the SDK's HTTP transports, with one server per request. The SDK also produces the errors for
 * invalid requests.
 */
@Injectable()
export class SdkHttpService {
  constructor(
    private readonly servers: McpServerFactory,
    private readonly settings: Settings,
    private readonly streams: OpenStreamRegistry,
    private readonly subscriptions: ResourceSubscriptionService,
  ) {}

  serveModern(request: FastifyRequest, reply: FastifyReply, requestContext: McpRequestContext): Promise<void> {
    const handler = this.createHandler();
    this.streams.registerCall(reply.raw, {
      toolContext: requestContext.toolContext,
      close: () => void handler.close(),
    });
    return toNodeHandler(handler)(this.toSdkRequest(request, requestContext), hijackResponse(reply), request.body);
  }

  /**
   * Serves `subscriptions/listen` with a dedicated handler, so that the client receives only the notifications for its
   * key.
   */
  async listen(request: FastifyRequest, reply: FastifyReply, requestContext: McpRequestContext): Promise<void> {
    const { toolContext } = requestContext;
    const handler = this.createHandler();
    const filter = (request.body as JSONRPCRequest).params?.notifications;
    if (isJsonObject(filter) && Array.isArray(filter.resourceSubscriptions)) {
      const closed = new AbortController();
      setMaxListeners(0, closed.signal);
      finished(reply.raw, () => closed.abort());
      const uris = [...new Set(filter.resourceSubscriptions.map(String))];
      this.subscriptions.assertCapacity(uris.length - 1);
      const outcomes = await Promise.allSettled(
        uris.map((uri) =>
          this.subscriptions.subscribe(toolContext, uri, closed.signal, () => handler.notify.resourceUpdated(uri)),
        ),
      );
      // The acknowledgement repeats the filter, and must name only what will be delivered.
      filter.resourceSubscriptions = uris.filter((_uri, index) => outcomes[index]?.status === 'fulfilled');
    }
    await this.streams.registerListener(reply.raw, {
      toolContext,
      notify: (list) => handler.notify[`${list}Changed`](),
      close: () => void handler.close(),
    });
    await toNodeHandler(handler)(this.toSdkRequest(request, requestContext), hijackResponse(reply), request.body);
  }

  /** Serves a batch, or a request with an unsupported protocol version, which the SDK rejects. */
  async serveLegacy(request: FastifyRequest, reply: FastifyReply, requestContext: McpRequestContext): Promise<void> {
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      enableJsonResponse: true,
    });
    const server = this.servers.createServer();
    await server.connect(transport);
    const response = hijackResponse(reply).once('close', () => void server.close());
    await transport.handleRequest(
      this.toSdkRequest(request, { ...requestContext, acceptsStream: false }),
      response,
      request.body,
    );
  }

  private createHandler(): McpHttpHandler {
    const keepAliveMs = this.settings.current.toolgate.mcp.keep_alive * 1000;
    return createMcpHandler(() => this.servers.createServer(), { legacy: 'reject', keepAliveMs });
  }

  /**
   * Sets the `Content-Type` and `Accept` values that the SDK requires. The body is already parsed, and
   * `requestContext.acceptsStream` records the client's real `Accept`.
   */
  private toSdkRequest({ raw }: FastifyRequest, requestContext: McpRequestContext): FastifyRequest['raw'] {
    raw.headers['content-type'] = 'application/json';
    raw.headers.accept = 'application/json, text/event-stream';
    return Object.assign(raw, { auth: toAuthInfo(requestContext) });
  }
}
