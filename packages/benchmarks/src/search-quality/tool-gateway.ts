import { startToolgate, startUpstreams, type FixtureTool, type Toolgate, type Upstreams } from '@toolgate/testkit';
import { sample } from 'openapi-sampler';
import { getItemId, type EvalSet, type Item } from './sets.ts';
import { waitUntil, waitForRanker } from '../shared/polling.ts';

/** The product, with one set's tools behind it as real MCP servers. */
export class ToolGateway {
  readonly toolgate: Toolgate;
  private readonly upstreams: Upstreams;
  private readonly set: EvalSet;
  private readonly model: string;
  private readonly items: ReadonlyMap<string, Item>;

  private constructor(set: EvalSet, model: string, upstreams: Upstreams, toolgate: Toolgate) {
    this.toolgate = toolgate;
    this.upstreams = upstreams;
    this.set = set;
    this.model = model;
    this.items = new Map(set.items.map((item) => [getItemId(item), item]));
  }

  static async start(set: EvalSet, model: string): Promise<ToolGateway> {
    const tools = [...Map.groupBy(set.items, ({ server }) => server)].map(([server, items]) => [
      server,
      items.map(({ name, description, inputSchema }): FixtureTool => ({
        name,
        description: description ?? '',
        inputSchema,
      })),
    ]);
    const upstreams = await startUpstreams(Object.fromEntries(tools));
    const toolgate = await startToolgate({ config: createConfig(set, upstreams, model, 'keyword'), mode: 'embedded' });
    return new ToolGateway(set, model, upstreams, toolgate);
  }

  /** The characters in a full list of the tools. */
  async waitForTools(): Promise<number> {
    const key = await this.toolgate.createKey({ mcp_servers: Object.keys(this.upstreams.servers) });
    let tools: Record<string, unknown>[] = [];
    await waitUntil(async () => {
      ({ tools } = (await this.toolgate.get('/mcp-rest/tools/list', { key })).body);
      return tools.length === this.items.size;
    }, 'every tool to be listed');
    return JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })))
      .length;
  }

  async useRanker(ranker: string): Promise<void> {
    this.toolgate.writeConfig(createConfig(this.set, this.upstreams, this.model, ranker));
    await waitForRanker(this.toolgate, ranker);
  }

  /** Creates a key with tool search and access to all tools except `withheld`. */
  createKey(withheld: readonly string[] = []): Promise<string> {
    const narrowed = withheld.flatMap((id) => this.items.get(id)?.server ?? []);
    const allowed = narrowed.map((server) => [
      server,
      this.set.items
        .filter((item) => item.server === server && !withheld.includes(getItemId(item)))
        .map(({ name }) => name),
    ]);
    return this.toolgate.createKey({
      mcp_tool_search_enabled: true,
      mcp_servers: Object.keys(this.upstreams.servers),
      mcp_tool_permissions: Object.fromEntries(allowed),
    });
  }

  async search(key: string, query: string, topK = 5): Promise<string[]> {
    const hits: { name: string }[] = await this.toolgate.search(key, query, { top_k: topK });
    return hits.map(({ name }) => name);
  }

  /** Calls a tool with arguments generated from its schema, and returns whether the response came from that tool. */
  async call(key: string, id: string): Promise<boolean> {
    const item = this.items.get(id);
    if (!item) return false;
    const args = sample(item.inputSchema, { skipNonRequired: true, quiet: true }, item.inputSchema);
    const { body } = await this.toolgate.callTool(key, id, args);
    return body.content?.[0]?.text === `${item.server}/${item.name}`;
  }

  async stop(): Promise<void> {
    await this.toolgate.stop();
    await this.upstreams.close();
  }
}

function createConfig(set: EvalSet, upstreams: Upstreams, model: string, ranker: string): Record<string, unknown> {
  const servers = set.items.map(({ server, server_description }) => [
    server,
    { url: upstreams.url(server), description: server_description || undefined },
  ]);
  return { mcp_servers: Object.fromEntries(servers), toolgate: { search: { ranker }, embeddings: { model } } };
}
