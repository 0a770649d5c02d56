import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { Readiness } from '@toolgate/service-runtime';
import { Logger } from '@toolgate/telemetry';
import { ExponentialBackoff, handleAll, retry } from 'cockatiel';
import { AgentSyncService } from '../agents/agent-sync.service.ts';
import { AgentCache } from '../agents/agent.cache.ts';
import { SkillSyncService } from '../skills/skill-sync.service.ts';
import { SkillCache } from '../skills/skill.cache.ts';

/** Readiness waits at most this long for the cards of config agents that have an `agent_card_url`. */
const CARD_FETCH_GRACE_MS = 5_000;

const syncRetryPolicy = retry(
  handleAll.orWhenResult((result) => result === false),
  { backoff: new ExponentialBackoff({ initialDelay: 200, maxDelay: 30_000 }) },
).dangerouslyUnref();

/** Stores the config file's agents and skills at startup and after each reload. */
@Injectable()
export class RegistryConfigSyncService implements OnApplicationBootstrap, OnModuleDestroy {
  private syncController = new AbortController();
  private writeQueue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly agentSync: AgentSyncService,
    private readonly skillSync: SkillSyncService,
    private readonly agentCache: AgentCache,
    private readonly skillCache: SkillCache,
    private readonly settings: Settings,
    private readonly readiness: Readiness,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    let isReady = false;
    this.readiness.addCheck(() => isReady);
    const restartSync = (): void => {
      this.syncController.abort();
      this.syncController = new AbortController();
      // Every step is retried indefinitely, so the promise rejects only after a newer reload or shutdown aborts it.
      this.applyConfig(this.syncController.signal).then(
        () => (isReady = true),
        () => undefined,
      );
    };
    restartSync();
    this.settings.onChange(restartSync);
  }

  async onModuleDestroy(): Promise<void> {
    this.syncController.abort();
    await this.writeQueue;
  }

  private async applyConfig(signal: AbortSignal): Promise<void> {
    const retryStep = (step: () => Promise<unknown>): Promise<unknown> =>
      syncRetryPolicy.execute(() => (signal.aborted ? undefined : step()), signal);

    await retryStep(() => this.enqueueWrite());
    await retryStep(() => Promise.all([this.agentCache.waitForSync(), this.skillCache.waitForSync()]));
    const cardsFetched = retryStep(() => this.agentSync.fetchCards());
    await Promise.race([cardsFetched, sleep(CARD_FETCH_GRACE_MS, undefined, { ref: false })]);
    signal.throwIfAborted();
  }

  /** Writes are serialized, so that an earlier config cannot overwrite a later one. */
  private enqueueWrite(): Promise<void> {
    const write = this.writeQueue.then(() => this.agentSync.sync()).then(() => this.skillSync.sync());
    this.writeQueue = write.catch((err: unknown) =>
      this.logger.error({ err }, 'Could not store the agents and skills of the config'),
    );
    return write;
  }
}
