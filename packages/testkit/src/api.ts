// oxlint-disable-next-line typescript/no-explicit-any -- tests read arbitrary response fields
type Json = any;

export interface ApiOptions {
  /** The master key when unset; null sends none. */
  key?: string | null;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

export interface ApiResponse {
  status: number;
  headers: Headers;
  text: string;
  body: Json;
}

/** The HTTP API of one gateway. */
export class Api {
  url: string;
  readonly masterKey: string;

  constructor(url: string, masterKey: string) {
    this.url = url;
    this.masterKey = masterKey;
  }

  async request(
    method: string,
    path: string,
    { key = this.masterKey, body, headers }: ApiOptions = {},
  ): Promise<ApiResponse> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        ...(key !== null && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('application/json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  get(path: string, options?: ApiOptions): Promise<ApiResponse> {
    return this.request('GET', path, options);
  }

  post(path: string, body: unknown, options?: ApiOptions): Promise<ApiResponse> {
    return this.request('POST', path, { ...options, body });
  }

  /** A new key with this `object_permission` and any other fields. */
  async createKey(permission: object, fields: object = {}): Promise<string> {
    const reply = await this.post('/key/generate', { object_permission: permission, ...fields });
    if (reply.status !== 200) throw new Error(`/key/generate returned ${reply.status}: ${reply.text}`);
    return reply.body.key;
  }

  /** Calls a real tool through `mcp_tool_call`, over REST. */
  callTool(key: string, name: string, args: unknown = {}, options?: ApiOptions): Promise<ApiResponse> {
    const body = { name: 'mcp_tool_call', arguments: { tool_name: name, arguments: args } };
    return this.post('/mcp-rest/tools/call', body, { ...options, key });
  }

  /** The hits of one of the three search tools, over REST. */
  async search(key: string, query: string, { tool = 'mcp_tool_search', top_k = 5 } = {}): Promise<Json[]> {
    const reply = await this.post('/mcp-rest/tools/call', { name: tool, arguments: { query, top_k } }, { key });
    if (reply.status !== 200 || reply.body.isError) throw new Error(`${tool} returned ${reply.status}: ${reply.text}`);
    return JSON.parse(reply.body.content[0].text);
  }
}
