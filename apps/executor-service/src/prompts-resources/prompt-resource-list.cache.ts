import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { UPSTREAM_LIST_CHANGES } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import type { Caller } from '@toolgate/service-runtime';
import { Logger } from '@toolgate/telemetry';
import { UpstreamDispatcher } from '../upstreams/upstream.dispatcher.ts';
import { UpstreamListService, type ListOptions, type ListMethod } from '../upstreams/upstream-list.service.ts';

/**
 * A listing that exceeds this timeout is omitted from the response. It continues, and is cached for the next request.
 */
const LIST_TIMEOUT_MS = 5_000;
const FAILING_SERVER_TIMEOUT_MS = 200;
const CACHE_TTL_MS = 30_000;
const FAILURE_CACHE_TTL_MS = 2_000;

export type PromptResourceListMethod = Exclude<ListMethod, 'tools/list'>;

export interface ServerListing {
  server: ServerDefinition;
  /** Undefined if the server lacks the capability or did not respond. */
  items: JsonObject[] | undefined;
}

type Items = ServerListing['items'];

/**
 * Caches servers' prompts, resources and templates. Listing opens no session for a key, and omits unavailable servers.
 */
@Injectable()
export class PromptResourceListCache {
  private readonly shared = new Map<
    string,
    Map<PromptResourceListMethod, { server: ServerDefinition; items: Promise<Items> }>
  >();

  /** The root keys whose last listing of each server failed. One key's failure must not shorten another's wait. */
  private readonly failingRoots = new WeakMap<ServerDefinition, Set<string>>();

  constructor(
    private readonly listings: UpstreamListService,
    private readonly dispatcher: UpstreamDispatcher,
    private readonly logger: Logger,
    bus: Bus,
  ) {
    bus.subscribe(UPSTREAM_LIST_CHANGES, ({ serverId }) => this.shared.delete(serverId));
  }

  listItems(
    caller: Caller,
    servers: readonly ServerDefinition[],
    method: PromptResourceListMethod,
    callerOptions: Pick<ListOptions, 'headers' | 'capabilities'>,
  ): Promise<ServerListing[]> {
    const { id: keyId, rootId, userId, connectionScopeId } = caller.principal;
    return Promise.all(
      servers.map(async (server) => {
        // A key's session may have resources that the shared listing lacks.
        const listing = !this.dispatcher.hasSession(server, keyId);
        const listOptions = {
          keyId,
          rootId,
          userId,
          connectionScopeId,
          headers: callerOptions.headers,
          capabilities: callerOptions.capabilities,
          listing,
        };
        const items =
          listing && !server.perCaller
            ? this.getSharedItems(server, method)
            : this.applyTimeout(server, rootId, this.list(server, method, listOptions));
        return { server, items: await items };
      }),
    );
  }

  private getSharedItems(server: ServerDefinition, method: PromptResourceListMethod): Promise<Items> {
    const lists =
      this.shared.get(server.id) ??
      new Map<PromptResourceListMethod, { server: ServerDefinition; items: Promise<Items> }>();
    const cached = lists.get(method);
    if (cached?.server === server) return cached.items;
    const listed = this.list(server, method, { keyId: '', rootId: '', userId: null, listing: true });
    // The timeout is cached too, so that later requests do not wait for the same listing again.
    const entry = { server, items: this.applyTimeout(server, '', listed) };
    this.shared.set(server.id, lists.set(method, entry));
    void listed.then((items) => {
      entry.items = listed;
      setTimeout(
        () => lists.get(method) === entry && lists.delete(method),
        items ? CACHE_TTL_MS : FAILURE_CACHE_TTL_MS,
      ).unref();
    });
    return entry.items;
  }

  private async list(
    server: ServerDefinition,
    method: PromptResourceListMethod,
    listOptions: ListOptions,
  ): Promise<Items> {
    const listener = { signal: new AbortController().signal, emit(): void {} };
    try {
      const { capabilities } = await this.listings.describeServer(server, listOptions, listener);
      this.failingRoots.get(server)?.delete(listOptions.rootId);
      if (!capabilities[method === 'prompts/list' ? 'prompts' : 'resources']) return undefined;
      return (await Array.fromAsync(this.listings.listPages(server, method, listOptions, listener))).flat();
    } catch (error) {
      this.markFailing(server, listOptions.rootId);
      this.logger.debug(
        { server: server.name, method, reason: ToolgateError.from(error).message },
        'Omitted a server from a list',
      );
      return undefined;
    }
  }

  private markFailing(server: ServerDefinition, rootId: string): void {
    this.failingRoots.getOrInsertComputed(server, () => new Set()).add(rootId);
  }

  private applyTimeout(server: ServerDefinition, rootId: string, listed: Promise<Items>): Promise<Items> {
    // On a `perCaller` server, one caller's failure does not predict the next caller's.
    const timeoutMs =
      this.failingRoots.get(server)?.has(rootId) && !server.perCaller ? FAILING_SERVER_TIMEOUT_MS : LIST_TIMEOUT_MS;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.markFailing(server, rootId);
        resolve(undefined);
      }, timeoutMs);
      void listed.then(resolve).finally(() => clearTimeout(timer));
    });
  }
}
