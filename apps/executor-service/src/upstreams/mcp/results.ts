import { SERVER_INFO_META_KEY } from '@modelcontextprotocol/client';
import type { UpstreamReply } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { hasInvalidHeaderAnnotation } from './transports/mcp-headers.ts';

const STATE_LOST_MESSAGE = "This server's session was restarted, so its earlier state is gone.";

/** Removes the connection-specific fields of a 2026-07-28 result: `resultType`, the cache hints and the server info. */
export function parseModernResult({
  resultType,
  ttlMs: _ttl,
  cacheScope: _scope,
  ...result
}: JsonObject): UpstreamReply {
  if (isJsonObject(result._meta) && SERVER_INFO_META_KEY in result._meta) {
    const { [SERVER_INFO_META_KEY]: _serverInfo, ...meta } = result._meta;
    if (Object.keys(meta).length > 0) result._meta = meta;
    else delete result._meta;
  }
  if (resultType !== 'input_required') return { result };
  const { requestState: state, ...inputRequest } = result;
  return { result: { resultType, ...inputRequest }, resume: typeof state === 'string' ? { state } : undefined };
}

export function omitToolsWithInvalidHeaders({ result }: UpstreamReply): UpstreamReply {
  if (!Array.isArray(result.tools)) return { result };
  return {
    result: {
      ...result,
      tools: result.tools.filter((tool) => isJsonObject(tool) && !hasInvalidHeaderAnnotation(tool.inputSchema)),
    },
  };
}

/** The notice is added to `_meta`, because `content` must stay unmodified and most sessions have no important state. */
export function addStateLostNotice({ result, resume }: UpstreamReply): UpstreamReply {
  return {
    result: {
      ...result,
      _meta: { ...(result._meta as JsonObject | undefined), 'toolgate/state-lost': STATE_LOST_MESSAGE },
    },
    resume,
  };
}
