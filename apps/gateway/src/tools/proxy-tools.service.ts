import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus, CacheQuota } from '@toolgate/messaging';
import { assertKnownFields, ToolgateError } from '@toolgate/contracts';
import { ToolOperations, type ToolDefinition } from '@toolgate/contracts/catalog';
import type { ToolResult } from '@toolgate/contracts/executor';
import { isJsonObject } from '@toolgate/json';
import { LRUCache } from 'lru-cache';
import { parseSearchArguments } from './arguments.ts';
import type { CallOptions } from './multi-round-call.service.ts';
import { createJsonResult } from './results.ts';
import type { ToolRequestContext } from './tool-request-context.ts';
import { ToolsService, type ToolCall } from './tools.service.ts';

const MAX_CACHED_TOOLS = 200_000;

const TOOL_ID_SCHEMA = { type: 'string', description: 'From search_tools' };

const PROXY_TOOLS: ToolDefinition[] = [
  {
    name: 'search_tools',
    description: 'Find tools for a task. Returns the tool_id, name and description of the best matches.',
    inputSchema: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
    annotations: { readOnlyHint: true },
  },
  {
    name: 'get_tool_schema',
    description: 'Read the arguments that a tool takes.',
    inputSchema: { type: 'object', properties: { tool_id: TOOL_ID_SCHEMA }, required: ['tool_id'] },
    annotations: { readOnlyHint: true },
  },
  {
    name: 'call_tool',
    description: 'Run a tool.',
    inputSchema: {
      type: 'object',
      properties: { tool_id: TOOL_ID_SCHEMA, arguments: { type: 'object', additionalProperties: true } },
      required: ['tool_id'],
    },
  },
];

interface ProxyToolEntry {
  id: string;
  /** The prefixed name that appears in search results. */
  name: string;
  serverId: string;
  definition: ToolDefinition;
}

interface ProxyToolIndex {
  byId: Map<unknown, ProxyToolEntry>;
  byName: Map<string, ProxyToolEntry>;
}

/** Implements LiteLLM's three `/mcp/proxy` tools, which every key may use and which identify a tool by a hash. */
@Injectable()
export class ProxyToolsService {
  private readonly indexes = new LRUCache<string, ProxyToolIndex>({
    maxSize: MAX_CACHED_TOOLS,
    dispose: (_index, key, reason) => reason !== 'set' && this.quota.delete(key),
  });
  private readonly quota: CacheQuota = new CacheQuota(MAX_CACHED_TOOLS / 4, (key) => this.indexes.delete(key));

  constructor(
    private readonly bus: Bus,
    private readonly tools: ToolsService,
  ) {}

  async list(): ReturnType<ToolsService['list']> {
    return { tools: PROXY_TOOLS };
  }

  async call(
    toolContext: ToolRequestContext,
    { name, arguments: input }: ToolCall,
    callOptions: CallOptions,
  ): Promise<ToolResult> {
    if (name === 'search_tools') return this.search(toolContext, parseSearchArguments(name, input ?? {}).query);
    if (name !== 'get_tool_schema' && name !== 'call_tool') {
      throw new ToolgateError('tool_not_found', `Tool ${name} is unavailable on /mcp/proxy`);
    }
    const fields = isJsonObject(input) ? input : {};
    const tool = (await this.getIndex(toolContext)).byId.get(fields.tool_id);
    if (!tool) throw new ToolgateError('tool_not_found', 'Unknown or unauthorized tool_id');
    const { name: upstreamName, description = '', inputSchema, outputSchema } = tool.definition;
    if (name === 'get_tool_schema') {
      return createJsonResult({ tool_id: tool.id, name: tool.name, description, inputSchema, outputSchema });
    }
    assertKnownFields(
      fields,
      ['tool_id', 'arguments'],
      'call_tool takes {"tool_id": "<an id from search_tools>", "arguments": {...}}.',
    );
    return this.tools.execute(
      toolContext,
      { name: upstreamName, server: tool.serverId, arguments: fields.arguments },
      callOptions,
    );
  }

  private async search(toolContext: ToolRequestContext, query: string): Promise<ToolResult> {
    const { caller, scope, headers } = toolContext;
    const { hits } = await this.bus.request(ToolOperations.search, { query, scope, headers }, { caller });
    const { byName } = await this.getIndex(toolContext);
    return createJsonResult(
      hits
        .filter(({ name }) => byName.has(name))
        .map(({ name, description, score }) => ({ tool_id: byName.get(name)!.id, name, description, score })),
    );
  }

  private async getIndex(toolContext: ToolRequestContext): Promise<ProxyToolIndex> {
    const { version, perCaller } = await this.tools.getAccess(toolContext);
    if (perCaller) return this.buildIndex(toolContext);
    const cacheKey = JSON.stringify([toolContext.caller.principal.id, toolContext.scope, version]);
    const index = this.indexes.get(cacheKey) ?? (await this.buildIndex(toolContext));
    const size = index.byId.size + 1;
    this.quota.add(toolContext.caller.principal.rootId, cacheKey, size);
    this.indexes.set(cacheKey, index, { size });
    return index;
  }

  private async buildIndex(toolContext: ToolRequestContext): Promise<ProxyToolIndex> {
    const { tools, servers } = await this.tools.listCatalog(toolContext);
    const prefixes = new Map(servers.map(({ id, name, alias }) => [id, alias ?? name]));
    const entries = tools.map(({ serverId, definition }) => ({
      id: hash('sha256', `${serverId}\0${definition.name}`).slice(0, 32),
      name: `${prefixes.get(serverId)}-${definition.name}`,
      serverId,
      definition,
    }));
    return {
      byId: new Map(entries.map((entry) => [entry.id, entry])),
      byName: new Map(entries.map((entry) => [entry.name, entry])),
    };
  }
}
