import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { setTimeout as delay, setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus, ChangeFeedRegistry } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { UPSTREAM_LIST_CHANGES } from '@toolgate/contracts/executor';
import { Authenticator } from '@toolgate/service-runtime';
import { getHttpStatus } from '../../http/error-reply.ts';
import type { ToolRequestContext } from '../../tools/tool-request-context.ts';
import { ToolsService } from '../../tools/tools.service.ts';
import { PerKeyCounter } from './per-key-counter.ts';

/** Coalesces a burst of changes, and gives the other services time to apply them. */
const REFRESH_DEBOUNCE_MS = 100;
/** The periodic refresh detects what emits no change event, such as key expiry, and retries a failed refresh. */
const REFRESH_INTERVAL_MS = 15_000;
const REFRESH_BATCH_SIZE = 64;

type ListKind = 'tools' | 'prompts' | 'resources';

interface Stream {
  toolContext: ToolRequestContext;
  close: (reason?: string) => void;
  /** Closes the stream after its running calls have finished. */
  drain?: () => void;
  /** Set on a notification stream, and unset on the response stream of a call. */
  notify?: (list: ListKind) => void;
}

/** The ids of the servers that a key can access, and the version of its tool list. */
interface AccessSnapshot {
  servers: string[];
  tools: string;
}

interface StreamEntry {
  stream: Stream;
  snapshot?: AccessSnapshot;
}

function isAuthError(error: unknown): error is ToolgateError {
  return error instanceof ToolgateError && [401, 403].includes(getHttpStatus(error.code));
}

/**
 * Closes the streams of keys that are no longer valid, and sends `list_changed` to streams whose key's lists have
 * changed.
 */
@Injectable()
export class OpenStreamRegistry implements BeforeApplicationShutdown {
  private readonly entries = new Set<StreamEntry>();
  private readonly counts = new PerKeyCounter();
  private readonly timer = setInterval(() => this.scheduleRefresh(true), REFRESH_INTERVAL_MS).unref();
  private changeCount = 0;
  private pending: { catalog: boolean } | undefined;
  private refreshQueue = Promise.resolve();
  private closing = false;

  constructor(
    bus: Bus,
    feeds: ChangeFeedRegistry,
    private readonly authenticator: Authenticator,
    private readonly settings: Settings,
    private readonly tools: ToolsService,
  ) {
    feeds.get('keys').onChange(() => this.scheduleRefresh(false));
    feeds.get('catalog').onChange(() => this.scheduleRefresh(true));
    bus.subscribe(UPSTREAM_LIST_CHANGES, ({ serverId, kind }) => this.notifyListChanged(serverId, kind));
  }

  /** Tracks the stream of a running call until `response` closes. */
  registerCall(response: ServerResponse, stream: Stream): void {
    this.add(response, { stream });
  }

  /**
   * Registers a notification stream, or throws if a stream limit is reached. Open the stream as soon as this resolves.
   */
  async registerListener(response: ServerResponse, stream: Stream): Promise<void> {
    const previousChangeCount = this.changeCount;
    const snapshot = await this.getSnapshot(stream.toolContext);
    const { streams, streams_per_key } = this.settings.current.toolgate.mcp;
    const { rootId } = stream.toolContext.caller.principal;
    if (this.counts.get(rootId) >= streams_per_key) {
      throw new ToolgateError(
        'rate_limited',
        `The key has ${streams_per_key} streams open (toolgate.mcp.streams_per_key).`,
      );
    }
    if (this.closing || this.entries.size >= streams) {
      const message = `The gateway is stopping, or has ${streams} streams open (toolgate.mcp.streams). Try again shortly.`;
      throw new ToolgateError('unavailable', message, { retryAfterSeconds: 1 });
    }
    finished(response, this.counts.acquire(rootId));
    this.add(response, { stream, snapshot });
    if (this.changeCount !== previousChangeCount) this.scheduleRefresh(true);
  }

  beforeApplicationShutdown(): void {
    this.closing = true;
    clearInterval(this.timer);
    for (const { stream } of this.entries) if (stream.notify) (stream.drain ?? stream.close)();
  }

  private add(response: ServerResponse, entry: StreamEntry): void {
    this.entries.add(entry);
    finished(response, () => this.entries.delete(entry));
  }

  private notifyListChanged(serverId: string, list: ListKind): void {
    for (const { stream, snapshot } of this.entries) if (snapshot?.servers.includes(serverId)) stream.notify?.(list);
  }

  private scheduleRefresh(catalog: boolean): void {
    this.changeCount++;
    if (this.pending) {
      this.pending.catalog ||= catalog;
    } else if (this.entries.size > 0) {
      const pending = (this.pending = { catalog });
      this.refreshQueue = this.refreshQueue.then(async () => {
        await delay(REFRESH_DEBOUNCE_MS);
        this.pending = undefined;
        const entries = [...this.entries];
        for (let start = 0; start < entries.length; start += REFRESH_BATCH_SIZE) {
          const batch = entries.slice(start, start + REFRESH_BATCH_SIZE);
          await Promise.all(batch.map((entry) => this.refreshEntry(entry, pending.catalog)));
          await setImmediate();
        }
      });
    }
  }

  private async refreshEntry(entry: StreamEntry, catalogChanged: boolean): Promise<void> {
    const { stream, snapshot: previous } = entry;
    const { caller } = stream.toolContext;
    try {
      const principal = await this.authenticator.authenticate(caller);
      if (!previous || (principal === caller.principal && !catalogChanged)) return;
      stream.toolContext = { ...stream.toolContext, caller: { ...caller, principal } };
      const snapshot = (entry.snapshot = await this.getSnapshot(stream.toolContext));
      if (snapshot.tools !== previous.tools) stream.notify?.('tools');
      if (isDeepStrictEqual(snapshot.servers, previous.servers)) return;
      stream.notify?.('prompts');
      stream.notify?.('resources');
    } catch (error) {
      if (isAuthError(error)) stream.close(error.message);
    }
  }

  private async getSnapshot(toolContext: ToolRequestContext): Promise<AccessSnapshot> {
    const { servers, version } = await this.tools.getAccess(toolContext);
    return { servers, tools: toolContext.caller.principal.toolSearch ? 'virtual' : version };
  }
}
