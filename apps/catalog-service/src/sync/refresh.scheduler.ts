import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Deployment } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { ChangeLog } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { getToolTags } from '../model/change-tags.ts';
import { RefreshRepository, type Lease, type RefreshRequests } from './refresh.repository.ts';
import { COOLDOWN_SECONDS, ServerRefreshService } from './server-refresh.service.ts';

const POLL_INTERVAL_MS = 1_000;
const REFRESH_TIMEOUT_MS = 5_000;
const COMPLETION_POLL_MS = 40;

/** Schedules tool list refreshes. The schedule and leases are in the database, so one replica performs each refresh. */
@Injectable()
export class RefreshScheduler implements BeforeApplicationShutdown {
  private readonly running = new Map<string, AbortController>();
  private readonly listeners: ((serverId: string) => void)[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isPolling = false;
  private hasStarted = false;
  private cooldownTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly refreshRepository: RefreshRepository,
    private readonly refresh: ServerRefreshService,
    private readonly catalog: CatalogCache,
    private readonly changeLog: ChangeLog,
    private readonly deployment: Deployment,
    private readonly logger: Logger,
  ) {}

  /** Refreshes `serverIds` as `refreshNow` does, and starts the periodic schedule. */
  async start(serverIds: string[]): Promise<void> {
    // With no other replica, any lease is left from a process that was killed.
    if (!this.deployment.clustered) await this.refreshRepository.release();
    const requests = await this.refreshRepository.requestRefresh(serverIds);
    this.timer ??= setInterval(() => void this.poll(), POLL_INTERVAL_MS).unref();
    await this.waitUntilCompleted(requests);
    this.hasStarted = true;
  }

  async beforeApplicationShutdown(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    const leaseIds = [...this.running.keys()];
    for (const listing of this.running.values()) listing.abort();
    if (leaseIds.length > 0) await this.refreshRepository.release(leaseIds).catch(this.logFailure);
  }

  /** Calls `listener` whenever this replica stores a changed tool list. */
  onNewList(listener: (serverId: string) => void): void {
    this.listeners.push(listener);
  }

  /**
   * Requests a refresh, and waits up to `REFRESH_TIMEOUT_MS` until each server has been attempted and is in the cache.
   */
  async refreshNow(serverIds: string[]): Promise<void> {
    await this.waitUntilCompleted(await this.refreshRepository.requestRefresh(serverIds));
  }

  /** Waits like `refreshNow` for refreshes that a preceding write has already requested. */
  async waitForDueRefreshes(serverIds: string[]): Promise<void> {
    await this.waitUntilCompleted(await this.refreshRepository.getRefreshRequests(serverIds));
  }

  async handleToolsChanged(serverId: string): Promise<void> {
    if (this.catalog.getServer(serverId)?.perCaller) {
      await this.changeLog.commit('system', async (tx, recordChange) => {
        await this.refreshRepository.bumpToolsRevision(tx, serverId);
        recordChange({ tags: getToolTags(serverId) });
      });
    }
    await this.refreshRepository.requestRefresh([serverId]);
    this.claimDueRefreshes().catch(this.logFailure);
  }

  private async waitUntilCompleted(requests: RefreshRequests): Promise<void> {
    const deadline = performance.now() + REFRESH_TIMEOUT_MS;
    await this.claimDueRefreshes();
    while (performance.now() < deadline && !(await this.refreshRepository.areCompleted(requests)))
      await sleep(COMPLETION_POLL_MS);
    await this.catalog.waitForLatestRevision();
  }

  private async poll(): Promise<void> {
    if (this.isPolling) return;
    this.isPolling = true;
    await this.renewLeases()
      .then(() => this.claimDueRefreshes())
      .catch(this.logFailure);
    this.isPolling = false;
  }

  private async renewLeases(): Promise<void> {
    const running = [...this.running];
    if (running.length === 0) return;
    const activeLeases = await this.refreshRepository.renew(running.map(([leaseId]) => leaseId));
    for (const [leaseId, listing] of running) if (!activeLeases.has(leaseId)) listing.abort();
  }

  private async claimDueRefreshes(): Promise<void> {
    if (!this.timer) return;
    for (const lease of await this.refreshRepository.claimDue()) this.runRefresh(lease).catch(this.logFailure);
  }

  private async runRefresh(lease: Lease): Promise<void> {
    const { leaseId, serverId } = lease;
    const listing = new AbortController();
    this.running.set(leaseId, listing);
    try {
      await this.catalog.waitForLatestRevision(() => false);
      const server = this.catalog.getServer(serverId);
      if (server && (await this.refresh.run(server, lease, listing.signal))) {
        for (const listener of this.listeners) listener(serverId);
      }
    } catch (error) {
      if (listing.signal.aborted) return;
      // After any other error the lease is held until it expires, which delays the retry.
      if (!(error instanceof ToolgateError && error.code === 'unavailable')) throw error;
      await this.refreshRepository.release([leaseId]);
      // During startup the executor is about to become available, so retry soon. Afterward, wait for the next poll.
      if (this.hasStarted) return;
    } finally {
      this.running.delete(leaseId);
    }
    this.claimAfterCooldown();
  }

  /** Claims refreshes that were requested during a listing, without waiting for the next poll. */
  private claimAfterCooldown(): void {
    clearTimeout(this.cooldownTimer);
    this.cooldownTimer = setTimeout(
      () => void this.claimDueRefreshes().catch(this.logFailure),
      COOLDOWN_SECONDS * 1_100,
    ).unref();
  }

  private readonly logFailure = (err: unknown): void => {
    if (this.timer) this.logger.warn({ err }, 'Could not refresh the tool lists');
  };
}
