import { decideToolOnAllowedServer } from '@toolgate/policy';
import type { Principal } from '@toolgate/contracts/keys';
import type { Server } from '../model/server.ts';
import type { Tool, ToolList } from '../model/tool.ts';

export interface ServerTools {
  server: Server;
  list: ToolList;
}

let nextViewId = 0;

/** A snapshot of the servers and tools that one set of grants allows. All listings and searches go through it. */
export class CatalogView {
  /** Unique per set of grants and catalog version, so it can be a cache key. */
  readonly id: number = nextViewId++;
  readonly parts: ServerTools[];
  private readonly principal: Principal;
  private readonly byGroup: Map<string, ServerTools>;
  private readonly byPrefix: Map<string, ServerTools>;
  private readonly allowed = new Map<ServerTools, Tool[]>();
  private cachedCharacters: number | undefined;

  constructor(principal: Principal, parts: ServerTools[]) {
    this.principal = principal;
    this.parts = parts;
    this.byGroup = new Map(parts.map((part) => [part.list.group, part]));
    this.byPrefix = new Map(parts.map((part) => [part.server.prefix, part]));
  }

  getServerTools(group: string): ServerTools | undefined {
    return this.byGroup.get(group);
  }

  findTool(group: string, id: string): Tool | undefined {
    const part = this.byGroup.get(group);
    return this.filterAllowed(part, part?.list.byId.get(id));
  }

  /** Looks up an allowed tool by search name or listed name. */
  findToolByName(name: string): Tool | undefined {
    const part = this.byPrefix.get(parsePrefix(name));
    return this.filterAllowed(part, part?.list.byName.get(name));
  }

  listServerTools(part: ServerTools): Tool[] {
    let tools = this.allowed.get(part);
    if (!tools) {
      tools = part.list.tools.filter((tool) => this.filterAllowed(part, tool));
      // Most keys may use every tool of a server, and then share its array.
      this.allowed.set(part, tools.length === part.list.tools.length ? part.list.tools : tools);
    }
    return tools;
  }

  listTools(): Tool[] {
    return this.parts.flatMap((part) => this.listServerTools(part));
  }

  /** The length of the full list as JSON. */
  get characters(): number {
    return (this.cachedCharacters ??= this.listTools().reduce((sum, tool) => sum + tool.characters, 0));
  }

  private filterAllowed(part: ServerTools | undefined, tool: Tool | undefined): Tool | undefined {
    if (!part || !tool || tool.attributes.appOnly) return undefined;
    if (this.allowed.get(part) === part.list.tools) return tool;
    return decideToolOnAllowedServer(this.principal, part.server, tool.attributes).allowed ? tool : undefined;
  }
}

/** Returns the text before the first dash. It only selects the server to try first, whose name map is authoritative. */
export function parsePrefix(name: string): string {
  return name.slice(0, Math.max(0, name.indexOf('-')));
}
