import type { Request } from '../load/job.ts';

export type ProtocolVersion = '2025-11-25' | '2026-07-28';

export interface McpEndpoint {
  url: string;
  headers?: Record<string, string>;
}

export const JSON_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

export function createMcpRequest(
  { url, headers }: McpEndpoint,
  method: string,
  params: { name?: string; arguments?: object },
  protocolVersion: ProtocolVersion = '2025-11-25',
): Pick<Request, 'url' | 'headers' | 'body'> {
  const isModern = protocolVersion === '2026-07-28';
  const routing = isModern && { 'mcp-method': method, ...(params.name && { 'mcp-name': params.name }) };
  return {
    url,
    headers: { ...JSON_HEADERS, 'mcp-protocol-version': protocolVersion, ...routing, ...headers },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 'r{n}',
      method,
      params: isModern ? { ...params, _meta: MODERN_META } : params,
    }),
  };
}

/** Does the handshake that a real 2025-11-25 client would, and keeps the session if the server issues one. */
export async function openSession({ url, headers }: McpEndpoint): Promise<McpEndpoint> {
  const post = (message: object, session?: object): Promise<Response> =>
    fetch(url, {
      method: 'POST',
      headers: { ...JSON_HEADERS, ...headers, ...session },
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  const response = await post({ id: 0, method: 'initialize', params });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} rejected the handshake: ${response.status} ${text}`);
  const id = response.headers.get('mcp-session-id');
  const session = id ? { 'mcp-session-id': id } : undefined;
  await (await post({ method: 'notifications/initialized' }, session)).text();
  return { url, headers: { ...headers, ...session } };
}
