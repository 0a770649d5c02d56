import type { CorpusTool } from '../corpus/corpus.ts';

export interface Message {
  id?: string | number;
  method: string;
  params?: { protocolVersion?: string; name?: string; arguments?: { text?: string; bytes?: number; rows?: number } };
}

export const ECHO_TOOLS: CorpusTool[] = [
  {
    name: 'echo',
    description: 'Repeat a text',
    inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  },
  {
    name: 'blob',
    description: 'Repeat a text, with some bytes of filler or rows of data',
    inputSchema: {
      type: 'object',
      properties: { text: { type: 'string' }, bytes: { type: 'integer' }, rows: { type: 'integer' } },
    },
  },
];

const FILLER = 'A line of a long "result", with 12345 digits.\n';

/** About 50 bytes each, with floats at full precision, as measurements and vectors have. */
export function createDataRows(length: number): object[] {
  return Array.from({ length }, (_, id) => ({ id, name: `row ${id}`, value: id / 7 }));
}

function createResult({ method, params }: Message, tools: CorpusTool[]): object | undefined {
  if (method === 'tools/call') {
    const { text = '', bytes = 0, rows } = params?.arguments ?? {};
    const content = [{ type: 'text', text: FILLER.repeat(bytes / FILLER.length) + text }];
    return rows ? { content, structuredContent: { rows: createDataRows(rows) } } : { content };
  }
  if (method === 'tools/list') return { tools };
  if (method === 'ping') return {};
  if (method !== 'initialize') return undefined;
  return {
    protocolVersion: params?.protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'bench', version: '1' },
  };
}

/** A canned 2025-11-25 server, which every peer can use and which costs far less than any gateway. */
export function createResponse(message: Message, tools: CorpusTool[]): string | undefined {
  if (message.id === undefined) return undefined;
  const result = createResult(message, tools);
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  return JSON.stringify({ jsonrpc: '2.0', id: message.id, ...outcome });
}

export function createEchoResponse(body: string): string {
  const { id, params } = JSON.parse(body) as { id: unknown; params: { message: object } };
  return JSON.stringify({ jsonrpc: '2.0', id, result: { ...params.message, role: 'agent' } });
}
