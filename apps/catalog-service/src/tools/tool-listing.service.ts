import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { ToolOperations } from '@toolgate/contracts/catalog';
import type { Caller } from '@toolgate/service-runtime';
import { CallerListCache } from '../cache/caller-list.cache.ts';
import { CatalogCache } from '../cache/catalog.cache.ts';
import type { CatalogView } from '../cache/catalog-view.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { summarizeAccess } from './access-summary.ts';
import type { Tool } from '../model/tool.ts';

/** Fits the smallest `max_payload` that a NATS server has by default, for mostly ASCII text. */
const PAGE_CHARACTERS = 600_000;
const ENVELOPE_CHARACTERS = 150;

type List = typeof ToolOperations.list;
type AccessSummary = ResponseOf<typeof ToolOperations.reach>;

/** A cursor names the last tool sent, so that a change to an earlier page skips or repeats none. */
function resolveCursor(tools: Tool[], cursor: string | undefined): number {
  if (cursor === undefined) return 0;
  const [, offset, id] = /^(\d{1,9})\.(\w+)$/.exec(cursor) ?? [];
  if (!id) throw new ToolgateError('invalid_request', 'The cursor is invalid. List again without it.');
  return tools.findIndex((tool) => tool.id === id) + 1 || Number(offset) - 1;
}

@Injectable()
export class ToolListingService {
  private readonly summaries = new WeakMap<CatalogView, AccessSummary>();

  constructor(
    private readonly views: CatalogViewService,
    private readonly catalog: CatalogCache,
    private readonly callerLists: CallerListCache,
  ) {}

  async list(caller: Caller, request: RequestOf<List>): Promise<ResponseOf<List>> {
    const view = await this.views.getView(caller, request);
    const tools = view.listTools();
    const start = Math.max(0, resolveCursor(tools, request.cursor));
    let end = start;
    for (let characters = 0; end < tools.length && characters < PAGE_CHARACTERS; end++) {
      characters += tools[end]!.characters + ENVELOPE_CHARACTERS;
    }
    return {
      tools: tools
        .slice(start, end)
        .map(({ listedName, server, definition }) => ({ listedName, serverId: server.id, definition })),
      servers: view.parts.map((part) => {
        const { id, name, alias = null } = part.server;
        const status = this.catalog.getState(id)?.status === 'unhealthy' ? 'unreachable' : 'ok';
        return { id, name, alias, status, tool_count: view.listServerTools(part).length };
      }),
      nextCursor: end < tools.length ? `${end}.${tools[end - 1]!.id}` : undefined,
    };
  }

  async getAccessSummary(caller: Caller, scope: string[] | undefined): Promise<AccessSummary> {
    const view = await this.views.getSharedView(caller, scope);
    const summary = this.summaries.get(view) ?? {
      servers: view.parts.map(({ server }) => server.id),
      summary: summarizeAccess(view),
      version: this.computeListVersion(view),
      perCaller: view.parts.some(({ server }) => server.perCaller),
    };
    this.summaries.set(view, summary);
    const servers = view.parts.map(({ server }) => server);
    const accounts = await this.callerLists.getAccountsVersion(caller.principal.userId, servers);
    return accounts ? { ...summary, version: `${summary.version} ${accounts}` } : summary;
  }

  private computeListVersion(view: CatalogView): string {
    const checksumTotal = view.listTools().reduce((sum, { checksum }) => (sum + checksum) % 2 ** 48, 0);
    const perCallerParts = view.parts.filter(({ server }) => server.perCaller);
    return [checksumTotal, ...perCallerParts.map(({ server }) => this.catalog.getState(server.id)?.toolsRevision)].join(
      ' ',
    );
  }
}
