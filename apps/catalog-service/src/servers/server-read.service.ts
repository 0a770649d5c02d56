import { Injectable } from '@nestjs/common';
import type { ResponseOf } from '@toolgate/contracts';
import type { ServerOperations, ServerStatus, ServerView } from '@toolgate/contracts/catalog';
import { canReadAll } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { CatalogViewService } from '../cache/catalog-view.service.ts';
import { RefreshScheduler } from '../sync/refresh.scheduler.ts';
import { DescriptionLintService } from '../tools/description-lint.service.ts';
import { describeMisconfiguration } from '../model/misspelled-restrictions.ts';
import type { Tool } from '../model/tool.ts';
import { redactSettings } from './redaction.ts';
import { ServerRepository, type ServerHealth } from '../storage/server.repository.ts';
import { getServerDescription, requireServer, type Server } from '../model/server.ts';

const MAX_WARNINGS = 20;

interface VisibleServer {
  id: string;
  name: string;
  alias?: string;
  server: Server;
  tools: Tool[];
}

function toServerResponse(
  { server, tools }: VisibleServer,
  health: ServerHealth,
  includeSettings: boolean,
  fault?: string,
): ServerView {
  const { settings, source } = server.stored;
  const { access_groups, ...shown } = redactSettings(settings);
  return {
    ...(includeSettings && shown),
    server_id: server.id,
    server_name: server.name,
    alias: server.alias ?? (source === 'api' ? server.name : null),
    prefix: server.prefix,
    description: getServerDescription(settings) ?? null,
    source: source === 'api' ? 'api' : 'config',
    transport: server.definition.transport,
    url: (includeSettings && shown.url) || null,
    disabled: server.disabled,
    mcp_access_groups: access_groups,
    credentials: null,
    status: fault ? 'unhealthy' : (health.status as ServerStatus),
    last_health_check: health.checkedAt?.toISOString() ?? null,
    health_check_error: includeSettings ? (fault ?? health.lastError) : null,
    tool_count: tools.length,
    pending_tools: tools.filter(({ pending }) => pending).length,
    created_at: health.createdAt.toISOString(),
    updated_at: health.updatedAt.toISOString(),
  };
}

/**
 * An admin reads every server, with secrets redacted. Other keys read the public fields of the servers that they can
 * access.
 */
@Injectable()
export class ServerReadService {
  constructor(
    private readonly catalog: CatalogCache,
    private readonly views: CatalogViewService,
    private readonly servers: ServerRepository,
    private readonly scheduler: RefreshScheduler,
    private readonly lint: DescriptionLintService,
  ) {}

  async list(caller: Caller): Promise<ServerView[]> {
    return this.toResponses(caller, await this.listVisibleServers(caller));
  }

  async get(caller: Caller, reference: string): Promise<ServerView> {
    const views = await this.toResponses(caller, [requireServer(await this.listVisibleServers(caller), reference)]);
    return views[0] ?? requireServer<never>([], reference);
  }

  /** Returns the server with the lint warnings for its tool descriptions. */
  async getWithWarnings(caller: Caller, id: string): Promise<ServerView> {
    const findings = (await this.lint.lintServerSample(id)).slice(0, MAX_WARNINGS);
    return { ...(await this.get(caller, id)), warnings: findings.map(({ name, message }) => `${name}: ${message}`) };
  }

  async refresh(caller: Caller, reference: string): Promise<ServerView> {
    const { id } = requireServer(await this.listVisibleServers(caller), reference);
    await this.scheduler.refreshNow([id]);
    return this.getWithWarnings(caller, id);
  }

  async checkHealth(caller: Caller, references?: string[]): Promise<ResponseOf<typeof ServerOperations.health>> {
    const shown = (await this.listVisibleServers(caller)).filter(
      ({ id, name }) => references?.some((reference) => reference === id || reference === name) ?? true,
    );
    if (canReadAll(caller)) await this.scheduler.refreshNow(shown.map(({ id }) => id));
    return (await this.toResponses(caller, shown)).map(({ server_id, status }) => ({ server_id, status }));
  }

  async listAccessGroups(caller: Caller): Promise<string[]> {
    return [...new Set((await this.listVisibleServers(caller)).flatMap(({ server }) => server.access_groups))].sort();
  }

  private async listVisibleServers(caller: Caller): Promise<VisibleServer[]> {
    const view = await this.views.getSharedView(caller);
    const toVisibleServer = (server: Server, tools: Tool[]): VisibleServer => ({ ...server.attributes, server, tools });
    return canReadAll(caller)
      ? this.catalog.servers.map((server) => toVisibleServer(server, this.catalog.getToolList(server.id).tools))
      : view.parts.map((part) => toVisibleServer(part.server, view.listServerTools(part)));
  }

  /** Tools are counted after health is read, or a listing that ends meanwhile would show as healthy with none. */
  private async toResponses(caller: Caller, chosen: VisibleServer[]): Promise<ServerView[]> {
    const healths = new Map((await this.servers.listHealth(chosen.map(({ id }) => id))).map((row) => [row.id, row]));
    return (await this.listVisibleServers(caller)).flatMap((item) => {
      const health = healths.get(item.id);
      const fault = item.server.fault ?? describeMisconfiguration(this.catalog.getToolList(item.id).misspellings);
      return health ? toServerResponse(item, health, canReadAll(caller), fault) : [];
    });
  }
}
