import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  ProtocolErrorCode,
  SERVER_INFO_META_KEY,
  type CallToolResult,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type ProtocolError,
  type Server,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { Logger } from '@toolgate/telemetry';
import { convertHandlerError } from '../handlers/errors.ts';
import { McpMethodsService } from '../handlers/mcp-methods.service.ts';
import { McpServerFactory } from '../handlers/mcp-server.factory.ts';
import type { Cancel, McpRequestContext, ReplyChannel, RequestScope } from '../handlers/request-context.ts';

/** Protocol version 2026-07-28 replaced this code with `InvalidParams`, and the SDK does so for every version. */
const LEGACY_RESOURCE_NOT_FOUND = -32_002;

/** Returns whether `request` is the first round of a tool call. The SDK decodes the input responses of later rounds. */
export function isRelayableCall({ method, params }: JSONRPCRequest): boolean {
  return method === 'tools/call' && params?.inputResponses === undefined && params?.requestState === undefined;
}

/** Removes the `_meta` keys that describe the client's connection to the gateway, which are not sent upstream. */
function omitEnvelope(meta: JsonObject): JsonObject {
  const {
    [PROTOCOL_VERSION_META_KEY]: _version,
    [CLIENT_INFO_META_KEY]: _clientInfo,
    [CLIENT_CAPABILITIES_META_KEY]: _capabilities,
    [LOG_LEVEL_META_KEY]: _logLevel,
    ...rest
  } = meta;
  return rest;
}

/**
 * Serves `tools/call` without an SDK server, whose `onmessage` validates each request against three schemas.
 * pass-through.e2e.test.ts checks that both paths produce the same bytes.
 */
@Injectable()
export class ToolCallRelayService {
  /** Never connected. It provides `projectCallToolResult` for protocol versions older than 2026-07-28. */
  private readonly legacyServer: Server;

  constructor(
    private readonly methods: McpMethodsService,
    private readonly servers: McpServerFactory,
    private readonly logger: Logger,
  ) {
    this.legacyServer = servers.createServer();
  }

  /** `request` must have passed `classifyInboundRequest`, which validates its `_meta` envelope. */
  dispatch(
    { id, params = {} }: JSONRPCRequest,
    requestContext: McpRequestContext,
    reply: ReplyChannel,
    onEnd?: () => void,
  ): Cancel {
    const abortController = new AbortController();
    let isFinished = false;
    const finish = (response?: JSONRPCMessage): void => {
      if (isFinished) return;
      isFinished = true;
      onEnd?.();
      reply.finish(response);
    };
    const envelope = params._meta;
    const scope: RequestScope = {
      signal: abortController.signal,
      envelope,
      _meta: envelope && omitEnvelope(envelope),
      notify: async (notification) => {
        if (!isFinished) reply.emit({ jsonrpc: '2.0', ...notification });
      },
    };
    this.callTool(params, requestContext, scope)
      .then(
        (result) => finish({ result, jsonrpc: '2.0', id }),
        ({ code, message, data }: ProtocolError) => {
          const sentCode = code === LEGACY_RESOURCE_NOT_FOUND ? ProtocolErrorCode.InvalidParams : code;
          const error = {
            code: Number.isSafeInteger(sentCode) ? sentCode : ProtocolErrorCode.InternalError,
            message,
            data,
          };
          finish({ jsonrpc: '2.0', id, error });
        },
      )
      .catch((err: unknown) => {
        this.logger.error({ err }, 'Could not send the response to a tool call');
        reply.response.destroy();
      });
    return (message) => {
      if (isFinished) return;
      finish(message ? { jsonrpc: '2.0', id, error: { code: ProtocolErrorCode.InternalError, message } } : undefined);
      abortController.abort();
    };
  }

  private async callTool(
    params: JsonObject,
    requestContext: McpRequestContext,
    scope: RequestScope,
  ): Promise<JsonObject> {
    let result: JsonObject;
    try {
      result = await this.methods.callTool(requestContext, params, scope);
      if (!requestContext.isModern)
        result = this.legacyServer.projectCallToolResult(result as CallToolResult, undefined);
    } catch (thrown) {
      result = convertHandlerError(thrown, 'tools/call', requestContext, this.logger);
    }
    return requestContext.isModern ? this.addModernFields(result) : result;
  }

  /** Adds `resultType` and the server info, which protocol version 2026-07-28 expects, unless the result has them. */
  private addModernFields(result: JsonObject): JsonObject {
    const { resultType = 'complete', _meta: meta = {} } = result;
    const needsServerInfo = isJsonObject(meta) && meta[SERVER_INFO_META_KEY] === undefined;
    const _meta = needsServerInfo ? { ...meta, [SERVER_INFO_META_KEY]: this.servers.serverInfo } : meta;
    return { ...result, resultType, _meta };
  }
}
