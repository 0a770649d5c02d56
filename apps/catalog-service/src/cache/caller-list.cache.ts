import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, TaggedCache } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import { getAccountsTag, ConnectionOperations, usesConnectedAccounts } from '@toolgate/contracts/keys';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { Logger } from '@toolgate/telemetry';
import { LRUCache } from 'lru-cache';
import { isAuthFailure, UpstreamLister, type ListRequest } from '../upstreams/upstream.lister.ts';
import { ToolIndexService } from '../indexing/tool-index.service.ts';
import type { Server } from '../model/server.ts';
import { computeFingerprint, parseDefinition, type ListedTool } from '../model/definitions.ts';
import { buildToolList, createEmptyList, type ToolList, type ToolRecord } from '../model/tool.ts';
import { createConnectTool } from './connect-tool.ts';
import { CatalogCache } from './catalog.cache.ts';

const FIRST_LOAD_TIMEOUT_MS = 5_000;
const LIST_TTL_MS = 60_000;
const RETRY_DELAY_MS = 2_000;
const IDLE_TTL_MS = 3_600_000;
const MAX_CACHED_LISTS = 10_000;
const MAX_CACHED_TOOLS = 100_000;

export type UpstreamCaller = NonNullable<ListRequest['caller']>;

interface CacheEntry {
  list: ToolList;
  toolsRevision: string | undefined;
  staleAt: number;
  listing?: Promise<void>;
  /** Resolves when the first listing completes, or after `FIRST_LOAD_TIMEOUT_MS`. */
  firstLoad?: Promise<void>;
}

/** Returns the headers that may be forwarded to the server. Others, such as a request id, would defeat the cache. */
function pickForwardedHeaders({ definition }: Server, headers: UpstreamCaller['headers'] = {}): Record<string, string> {
  const templates = Object.values(definition.env).flatMap((value) => /^\$\{(.+)\}$/.exec(value)?.[1] ?? []);
  const forwardedNames = new Set([...definition.extra_headers, ...templates].map((name) => name.toLowerCase()));
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => name.startsWith('x-mcp-') || forwardedNames.has(name)),
  );
}

/** Caches in memory the tool lists of `perCaller` servers, keyed by API key and forwarded headers. */
@Injectable()
export class CallerListCache {
  private readonly entries = new LRUCache<string, CacheEntry>({
    max: MAX_CACHED_LISTS,
    maxSize: MAX_CACHED_TOOLS,
    sizeCalculation: ({ list }) => Math.min(list.tools.length + 1, MAX_CACHED_TOOLS),
    ttl: IDLE_TTL_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    noDisposeOnSet: true,
    dispose: (entry) => this.removeFromIndex(entry),
  });
  private readonly accountVersions: TaggedCache<string>;

  constructor(
    private readonly lister: UpstreamLister,
    private readonly index: ToolIndexService,
    private readonly catalog: CatalogCache,
    private readonly logger: Logger,
    private readonly bus: Bus,
    feeds: ChangeFeedRegistry,
  ) {
    this.accountVersions = new TaggedCache(feeds.get('keys'), MAX_CACHED_LISTS);
  }

  async getList(
    server: Server,
    { keyId, rootId, userId, connectionScopeId, headers }: UpstreamCaller,
  ): Promise<ToolList> {
    const caller = { keyId, rootId, userId, connectionScopeId, headers: pickForwardedHeaders(server, headers) };
    const accounts = await this.getAccountsVersion(userId, [server]);
    const key = computeFingerprint([server.id, server.stored.settingsRevision, caller, accounts]);
    const toolsRevision = this.catalog.getState(server.id)?.toolsRevision;
    let entry = this.entries.get(key);
    if (!entry) {
      entry = { list: createEmptyList(`${server.id} ${randomUUID()}`), toolsRevision, staleAt: 0 };
      this.entries.set(key, entry);
    }
    if (!entry.listing && (entry.staleAt <= performance.now() || entry.toolsRevision !== toolsRevision)) {
      entry.toolsRevision = toolsRevision;
      entry.listing = this.refreshEntry(key, entry, server, caller);
      entry.firstLoad ??= Promise.race([entry.listing, sleep(FIRST_LOAD_TIMEOUT_MS, undefined, { ref: false })]);
    }
    await entry.firstLoad;
    return entry.list;
  }

  /** Returns a version that changes when the user's connected accounts do, or '' if none of `servers` uses them. */
  async getAccountsVersion(userId: string | null, servers: Server[]): Promise<string> {
    if (userId === null || !servers.some(({ definition }) => usesConnectedAccounts(definition))) return '';
    return this.accountVersions.get(userId, async () => ({
      value: await this.bus.request(ConnectionOperations.getFingerprint, { userId }),
      tags: [getAccountsTag(userId)],
    }));
  }

  private async fetchTools(server: Server, caller: UpstreamCaller): Promise<Map<string, ListedTool>> {
    try {
      return (await this.lister.list({ server: server.definition, caller })).tools;
    } catch (error) {
      const mayConnect = caller.userId !== null && ToolgateError.from(error).code === 'account_not_connected';
      if (mayConnect) return createConnectTool(server);
      throw error;
    }
  }

  private async refreshEntry(key: string, entry: CacheEntry, server: Server, caller: UpstreamCaller): Promise<void> {
    let { list, staleAt } = entry;
    try {
      const tools = await this.fetchTools(server, caller);
      const records: ToolRecord[] = [];
      await forEachYielding(tools, ([id, { hash, json }]) => {
        // An admin cannot approve a per-caller list, so `pin_tools` withholds all of it.
        const pending = server.stored.settings.pin_tools;
        const upstream = parseDefinition(json);
        records.push({ id, hash, upstream, characters: json.length, pending, addedAt: null, infoJson: undefined });
      });
      list = await buildToolList(server, records, list);
      staleAt = performance.now() + LIST_TTL_MS;
    } catch (err) {
      this.logger.debug({ err, server: server.name }, "Could not list a server with a caller's credential");
      if (isAuthFailure(err)) list = createEmptyList(list.group);
      staleAt = performance.now() + RETRY_DELAY_MS;
    }
    await this.index.replace(list);
    Object.assign(entry, { list, staleAt, listing: undefined });
    // `LRUCache` recalculates an entry's size only when the value is a new object.
    if (this.entries.peek(key) === entry) this.entries.set(key, { ...entry });
  }

  private removeFromIndex({ list, listing }: CacheEntry): void {
    void Promise.resolve(listing).then(() => this.index.replace(createEmptyList(list.group)));
  }
}
