import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { toStorableText, ToolgateError } from '@toolgate/contracts';
import { ChangeLog, type RecordChange, type Transaction } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { getServerTags, getToolTags } from '../model/change-tags.ts';
import { listsOnlyPerCaller, type Server } from '../model/server.ts';
import { computeFingerprint } from '../model/definitions.ts';
import { ToolListWriter } from './tool-list.writer.ts';
import { RefreshRepository, type Lease, type RefreshOutcome } from './refresh.repository.ts';
import { isAuthFailure, UpstreamLister, type UpstreamList } from '../upstreams/upstream.lister.ts';

/** The minimum interval between listings, which limits the load from an upstream that keeps sending `list_changed`. */
export const COOLDOWN_SECONDS = 0.2;
const MAX_BACKOFF_SECONDS = 60;
const MAX_ERROR_LENGTH = 2_000;

/** Lists one server's tools and stores the result. A failed listing leaves the stored tools unchanged. */
@Injectable()
export class ServerRefreshService {
  constructor(
    private readonly lister: UpstreamLister,
    private readonly writer: ToolListWriter,
    private readonly refreshRepository: RefreshRepository,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  /**
   * Returns whether the tools changed. Throws if the executor is unavailable or `signal` aborts; the refresh then
   * stays due.
   */
  async run(server: Server, lease: Lease, signal: AbortSignal): Promise<boolean> {
    const baseOutcome: RefreshOutcome = {
      status: 'unknown',
      error: null,
      failures: 0,
      nextInSeconds: this.getRefreshInterval(server),
    };
    if (server.disabled || listsOnlyPerCaller(server.stored.settings)) return this.finish(lease, baseOutcome);
    const list = await this.lister.list({ server: server.definition }, signal).catch((error: unknown) => {
      const failure = ToolgateError.from(error);
      if (failure.code === 'unavailable' || signal.aborted) throw error;
      return failure;
    });
    if (list instanceof ToolgateError) return this.recordFailure(server, lease, list, baseOutcome);
    return this.finish(lease, { ...baseOutcome, status: 'healthy' }, async (tx, recordChange) => {
      await this.storeUpstreamInfo(tx, recordChange, server, false, list.info);
      if (list.hash === lease.listHash) return false;
      const changed = await this.writer.write(tx, server, list, lease.listHash === null);
      await this.refreshRepository.setList(tx, server.id, list);
      recordChange({ tags: getToolTags(server.id) });
      this.logger.debug({ server: server.name, tools: list.tools.size, changed }, 'Stored a tool list');
      return true;
    });
  }

  private recordFailure(
    server: Server,
    lease: Lease,
    failure: ToolgateError,
    baseOutcome: RefreshOutcome,
  ): Promise<boolean> {
    const { auth_type, auth_value } = server.definition;
    // If the server has listed before or has a configured credential, a 401 or 403 counts as an ordinary failure.
    if (isAuthFailure(failure) && lease.listHash === null && auth_type !== 'oauth2' && auth_value === undefined) {
      const error = `It rejects a listing without a credential, so each caller must send one, as in x-mcp-${server.prefix}-authorization.`;
      return this.finish(lease, { ...baseOutcome, error }, async (tx, recordChange) => {
        await this.storeUpstreamInfo(tx, recordChange, server, true, {});
        return false;
      });
    }
    const error = toStorableText(failure.message, MAX_ERROR_LENGTH);
    if (lease.failures === 0) this.logger.warn({ server: server.name, error }, 'Could not list a server; retrying');
    const backoff = Math.min(2 ** lease.failures, MAX_BACKOFF_SECONDS, baseOutcome.nextInSeconds);
    return this.finish(lease, { status: 'unhealthy', error, failures: lease.failures + 1, nextInSeconds: backoff });
  }

  private async storeUpstreamInfo(
    tx: Transaction,
    recordChange: RecordChange,
    { id, stored }: Server,
    requiresCallerCredential: boolean,
    info: UpstreamList['info'],
  ): Promise<void> {
    if (
      stored.requiresCallerCredential === requiresCallerCredential &&
      computeFingerprint(stored.upstreamInfo) === computeFingerprint(info)
    )
      return;
    await this.refreshRepository.setUpstreamInfo(tx, id, requiresCallerCredential, info);
    recordChange({
      tags: stored.requiresCallerCredential === requiresCallerCredential ? [`health:${id}`] : getServerTags(id),
    });
  }

  private finish(
    lease: Lease,
    outcome: RefreshOutcome,
    store?: (tx: Transaction, recordChange: RecordChange) => Promise<boolean>,
  ): Promise<boolean> {
    return this.changeLog.commit('system', async (tx, recordChange) => {
      if (!(await this.refreshRepository.finish(tx, lease, outcome, COOLDOWN_SECONDS))) return false;
      if (outcome.status !== lease.status) recordChange({ tags: [`health:${lease.serverId}`] });
      return (await store?.(tx, recordChange)) ?? false;
    });
  }

  /** Subtracts up to 10% of jitter, so that servers added together are not always refreshed together. */
  private getRefreshInterval({ stored }: Server): number {
    const seconds = stored.settings.refresh_interval ?? this.settings.current.toolgate.catalog.refresh_interval;
    return seconds * (1 - Math.random() / 10);
  }
}
