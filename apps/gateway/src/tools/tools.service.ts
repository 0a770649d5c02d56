import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError, type ResponseOf } from '@toolgate/contracts';
import { ToolOperations, type ToolDefinition } from '@toolgate/contracts/catalog';
import { CallOperations, type ToolResult } from '@toolgate/contracts/executor';
import { RegistrySearchOperations } from '@toolgate/contracts/registry';
import { decodeArguments, parseCallArguments, parseSearchArguments } from './arguments.ts';
import { MultiRoundCallService, type CallOptions } from './multi-round-call.service.ts';
import { createSearchResult } from './results.ts';
import type { ToolRequestContext } from './tool-request-context.ts';
import { isVirtualName, createVirtualTools } from './virtual-tools.ts';

export type Catalog = Omit<ResponseOf<typeof ToolOperations.list>, 'nextCursor'>;

export interface ToolCall {
  name: string;
  /** If set, `name` may be the unprefixed upstream name. Virtual tools ignore it. */
  server?: string;
  arguments?: unknown;
  /** Whether the request's `Mcp-Param-*` headers must match these arguments. */
  mirroredHeaders?: boolean;
  /** A model chose this tool, so a tool that is only for an MCP App is denied. */
  byModel?: boolean;
}

/** Lists and calls a key's tools for every interface. The catalog and the executor authorize each request. */
@Injectable()
export class ToolsService {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
    private readonly multiRoundCalls: MultiRoundCallService,
  ) {}

  getAccess({ caller, scope }: ToolRequestContext): Promise<ResponseOf<typeof ToolOperations.reach>> {
    return this.bus.request(ToolOperations.reach, { scope }, { caller });
  }

  async listVirtualTools(toolContext: ToolRequestContext): Promise<ToolDefinition[]> {
    return createVirtualTools((await this.getAccess(toolContext)).summary);
  }

  /**
   * Lists every real tool that the key may call. The pages are concatenated, because many clients ignore pagination.
   */
  async listCatalog({ caller, scope, headers }: ToolRequestContext): Promise<Catalog> {
    const pages: Catalog[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.bus.request(ToolOperations.list, { scope, headers, cursor }, { caller });
      pages.push(page);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
    return { tools: pages.flatMap(({ tools }) => tools), servers: pages[0]!.servers };
  }

  /**
   * Lists the four virtual tools if the key has tool search, and otherwise all real tools under their prefixed names.
   */
  async list(toolContext: ToolRequestContext): Promise<{ tools: ToolDefinition[]; servers?: Catalog['servers'] }> {
    return toolContext.caller.principal.toolSearch
      ? { tools: await this.listVirtualTools(toolContext) }
      : this.listRealTools(toolContext);
  }

  async listRealTools(
    toolContext: ToolRequestContext,
  ): Promise<{ tools: ToolDefinition[]; servers: Catalog['servers'] }> {
    const { tools, servers } = await this.listCatalog(toolContext);
    return { tools: tools.map(({ definition, listedName }) => ({ ...definition, name: listedName })), servers };
  }

  async call(toolContext: ToolRequestContext, call: ToolCall, callOptions: CallOptions = {}): Promise<ToolResult> {
    const { name } = call;
    if (!isVirtualName(name)) return this.execute(toolContext, call, callOptions);
    const { caller, scope, headers } = toolContext;
    if (!caller.principal.toolSearch) {
      throw new ToolgateError('tool_search_disabled', `${name} requires mcp_tool_search_enabled on the key`);
    }
    const input = await this.decode(toolContext, call.arguments);
    if (name === 'mcp_tool_call')
      return this.execute(toolContext, { ...parseCallArguments(input), byModel: true }, callOptions);
    const search = parseSearchArguments(name, input);
    if (name === 'mcp_tool_search') {
      return createSearchResult(
        await this.bus.request(ToolOperations.search, { ...search, scope, headers }, { caller }),
      );
    }
    const registry = name === 'agent_search' ? RegistrySearchOperations.agents : RegistrySearchOperations.skills;
    return createSearchResult(await this.bus.request(registry, search, { caller }));
  }

  /** Calls a real tool, even if its name equals that of a virtual tool. */
  async execute(toolContext: ToolRequestContext, call: ToolCall, callOptions: CallOptions): Promise<ToolResult> {
    const request = { ...call, arguments: await this.decode(toolContext, call.arguments) };
    return this.multiRoundCalls.execute(CallOperations.call, toolContext, request, callOptions);
  }

  private decode({ caller }: ToolRequestContext, input: unknown): Promise<unknown> {
    return decodeArguments(input, this.settings.current.toolgate.limits, caller.principal.rootId);
  }
}
