import {
  PerRequestHTTPServerTransport,
  ProtocolErrorCode,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type MessageClassification,
  type RequestId,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';
import { CompactingMap } from '@toolgate/messaging';
import { toAuthInfo, type Cancel, type McpRequestContext, type ReplyChannel } from '../handlers/request-context.ts';

/**
 * Lets one long-lived SDK server handle all callers, without a web Request, Response or server per request. Request ids
 * from different callers may collide, so each is replaced with a unique id and restored in the response. The base class
 * is used only because it binds a server to protocol version 2026-07-28.
 */
export class SharedTransport extends PerRequestHTTPServerTransport {
  private readonly classification: MessageClassification;
  private readonly pendingRequests = new CompactingMap<
    RequestId | undefined,
    { id: RequestId; reply: ReplyChannel; onEnd?: () => void }
  >();
  private lastRequestId = 0;

  constructor(classification: MessageClassification) {
    super({ classification });
    this.classification = classification;
  }

  /** The request must have passed `classifyInboundRequest`. */
  dispatch(
    request: JSONRPCRequest,
    requestContext: McpRequestContext,
    reply: ReplyChannel,
    onEnd?: () => void,
  ): Cancel {
    const id = ++this.lastRequestId;
    this.pendingRequests.set(id, { id: request.id, reply, onEnd });
    this.onmessage!({ ...request, id }, { classification: this.classification, authInfo: toAuthInfo(requestContext) });
    return (message) => {
      if (!this.pendingRequests.delete(id)) return;
      this.onmessage!({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
      onEnd?.();
      const error = message && { code: ProtocolErrorCode.InternalError, message };
      reply.finish(error ? { jsonrpc: '2.0', id: request.id, error } : undefined);
    };
  }

  override async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('method' in message) return this.pendingRequests.get(options?.relatedRequestId)?.reply.emit(message);
    const request = this.pendingRequests.get(message.id);
    this.pendingRequests.delete(message.id);
    request?.onEnd?.();
    request?.reply.finish({ ...message, id: request.id });
  }
}
