import { Injectable } from '@nestjs/common';
import { ChangeFeedRegistry, type ChangeFeed } from '@toolgate/messaging';
import { Deployment, Settings } from '@toolgate/config';
import { isHttpApi } from '@toolgate/contracts/catalog';
import { ChangeLog } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { ToolIndexService } from '../indexing/tool-index.service.ts';
import { ServerRepository } from '../storage/server.repository.ts';
import { buildServer, type Server, type ServerState } from '../model/server.ts';
import { describeMisconfiguration } from '../model/misspelled-restrictions.ts';
import { ToolRepository } from '../storage/tool.repository.ts';
import { buildToolList, createEmptyList, type ToolList } from '../model/tool.ts';

/**
 * A list of up to this many tools loads in a few milliseconds, so searches wait for it instead of using the old one.
 */
const MAX_BLOCKING_LOAD_SIZE = 500;

/** A pending load of one server's tool list. */
export interface ToolListLoad {
  serverId: string;
  /** True if an admin made the change or the list is small. Requests then wait instead of using the old list. */
  urgent: boolean;
  done: Promise<void>;
}

interface Entry {
  server: Server;
  state: ServerState;
  /** The revisions that `list` reflects, or will after the pending load. Undefined after a failed load. */
  loaded?: { server: Server; state: ServerState };
  list: ToolList;
}

export const isUrgent = (load: ToolListLoad): boolean => load.urgent;

/** This replica's in-memory copy of all servers and tools. Listing, search and routing read only from it. */
@Injectable()
export class CatalogCache {
  /** Incremented on every change to the cache. */
  version = 0;
  servers: Server[] = [];
  private entries = new Map<string, Entry>();
  private readonly loads = new Map<string, ToolListLoad>();
  private readonly feed: ChangeFeed;
  private receivedChangeCount = 1;
  private appliedChangeCount = 0;
  private pendingRead: Promise<void> | undefined;
  private confirmedHead: number | undefined;
  private allowsStdio: boolean | 'unsandboxed' = false;
  private readonly opened = Promise.withResolvers<void>();

  constructor(
    feeds: ChangeFeedRegistry,
    private readonly serverRepository: ServerRepository,
    private readonly toolRepository: ToolRepository,
    private readonly index: ToolIndexService,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly deployment: Deployment,
    private readonly logger: Logger,
  ) {
    this.feed = feeds.get('catalog');
    this.feed.onChange(() => {
      this.receivedChangeCount++;
      // The next request retries the read and reports the error.
      this.applyChanges().catch(() => undefined);
    });
  }

  /** Unblocks reads. Call it after the config sync, since the stored servers may be more permissive than the config. */
  open(): void {
    this.opened.resolve();
  }

  getServer(id: string): Server | undefined {
    return this.entries.get(id)?.server;
  }

  getState(id: string): ServerState | undefined {
    return this.entries.get(id)?.state;
  }

  getToolList(id: string): ToolList {
    return this.entries.get(id)?.list ?? createEmptyList(id);
  }

  /** True if `waitForSync` would not wait, so that a hot path can skip the `await`. */
  get isSynced(): boolean {
    return this.appliedChangeCount === this.receivedChangeCount && this.loads.size === 0 && this.feed.isFresh;
  }

  /** Waits until all received changes are applied to the servers, and to the tool lists selected by `shouldWait`. */
  async waitForSync(shouldWait: (load: ToolListLoad) => boolean = () => true): Promise<void> {
    await this.feed.ensureFresh();
    await this.applyChanges();
    await Promise.all(
      this.loads
        .values()
        .filter(shouldWait)
        .map(({ done }) => done),
    );
  }

  /**
   * Like `waitForSync`, but also covers committed changes whose event has not arrived. Use it for responses that other
   * services cache.
   */
  async waitForLatestRevision(shouldWait?: (load: ToolListLoad) => boolean): Promise<void> {
    if (this.deployment.clustered) {
      const { head } = await this.changeLog.listChangesSince(null);
      if (head !== this.confirmedHead) this.receivedChangeCount++;
      this.confirmedHead = head;
    }
    await this.waitForSync(shouldWait);
  }

  private async applyChanges(): Promise<void> {
    const needed = this.receivedChangeCount;
    while (this.appliedChangeCount < needed) {
      await (this.pendingRead ??= this.readServers().finally(() => (this.pendingRead = undefined)));
    }
  }

  private async readServers(): Promise<void> {
    await this.opened.promise;
    const receivedCount = this.receivedChangeCount;
    const allowsStdio = this.settings.current.toolgate.catalog.allow_stdio_api;
    const states = await this.serverRepository.listStates();
    const outdated = states
      .filter(({ id, settingsRevision }) => {
        return allowsStdio !== this.allowsStdio || this.getServer(id)?.stored.settingsRevision !== settingsRevision;
      })
      .map(({ id }) => id);
    const reread = outdated.length > 0 ? await this.serverRepository.findByIds(outdated) : [];
    const servers = new Map(reread.map((stored) => [stored.id, buildServer(stored, allowsStdio)]));

    const before = this.entries;
    this.entries = new Map();
    for (const state of states) {
      const entry = before.get(state.id);
      const server = servers.get(state.id) ?? entry?.server;
      if (!server) continue;
      this.entries.set(state.id, Object.assign(entry ?? { list: createEmptyList(state.id) }, { server, state }));
      before.delete(state.id);
    }
    for (const id of before.keys()) this.enqueueLoad(id, false, () => this.index.replace(createEmptyList(id)));
    for (const entry of this.entries.values()) this.loadIfOutdated(entry);
    this.servers = [...this.entries.values()].map(({ server }) => server);
    this.index.orderServers(this.servers);
    this.allowsStdio = allowsStdio;
    this.appliedChangeCount = receivedCount;
    this.version++;
  }

  private loadIfOutdated(entry: Entry): void {
    const { server, state, loaded } = entry;
    const byAdmin = loaded?.server !== server || loaded.state.infoRevision !== state.infoRevision;
    if (!byAdmin && loaded.state.toolsRevision === state.toolsRevision) return;
    entry.loaded = { server, state };
    this.enqueueLoad(server.id, byAdmin || state.toolCount <= MAX_BLOCKING_LOAD_SIZE, async () => {
      try {
        const isEmpty = server.perCaller || (state.toolCount === 0 && !isHttpApi(server.definition));
        const records = isEmpty ? [] : await this.toolRepository.listRecords(server.id, entry.list.byId);
        const list = await buildToolList(server, records, entry.list);
        await this.index.replace(list);
        entry.list = list;
        const misconfiguration = describeMisconfiguration(list.misspellings);
        if (misconfiguration) this.logger.error({ server: server.name }, misconfiguration);
        this.version++;
      } catch (error) {
        entry.loaded = undefined;
        this.receivedChangeCount++;
        throw error;
      }
    });
  }

  /** Serializes the loads of one server. Different servers load concurrently. */
  private enqueueLoad(serverId: string, urgent: boolean, work: () => Promise<void>): void {
    const earlier = this.loads.get(serverId);
    const done = (earlier?.done ?? Promise.resolve()).then(work, work);
    const load = { serverId, urgent: urgent || earlier?.urgent === true, done };
    this.loads.set(serverId, load);
    const removeLoad = (): void => {
      if (this.loads.get(serverId) === load) this.loads.delete(serverId);
    };
    done.then(removeLoad, removeLoad);
  }
}
