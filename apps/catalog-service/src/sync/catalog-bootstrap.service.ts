import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { Readiness } from '@toolgate/service-runtime';
import { Logger } from '@toolgate/telemetry';
import { ExponentialBackoff, handleAll, retry } from 'cockatiel';
import { CatalogCache } from '../cache/catalog.cache.ts';
import { RefreshScheduler } from './refresh.scheduler.ts';
import { ServerConfigSyncService } from './server-config-sync.service.ts';

const startupRetryPolicy = retry(handleAll, {
  backoff: new ExponentialBackoff({ maxDelay: 5_000 }),
}).dangerouslyUnref();

/** Applies the config at startup and on each change, and reports readiness after the first refresh. */
@Injectable()
export class CatalogBootstrapService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private ready = false;

  constructor(
    private readonly configServers: ServerConfigSyncService,
    private readonly catalog: CatalogCache,
    private readonly scheduler: RefreshScheduler,
    private readonly settings: Settings,
    private readonly logger: Logger,
    readiness: Readiness,
  ) {
    readiness.addCheck(() => this.ready);
  }

  onApplicationBootstrap(): void {
    this.settings.onChange(() =>
      this.runWithRetry(async () => {
        const serverIds = await this.configServers.reconcile();
        await this.configServers.moveGrants();
        await this.scheduler.waitForDueRefreshes(serverIds);
      }),
    );
    this.runWithRetry(async () => {
      const serverIds = await this.configServers.reconcile();
      this.catalog.open();
      await this.configServers.moveGrants();
      // Load the stored lists before refreshing the upstreams, since searches wait for that load.
      // A failed load must not prevent the refresh; `start` reports it.
      await this.catalog.waitForSync().catch(() => undefined);
      await this.scheduler.start(serverIds);
      this.ready = true;
    });
  }

  beforeApplicationShutdown(): void {
    this.stopping.abort();
  }

  private runWithRetry(step: () => Promise<void>): void {
    const { signal } = this.stopping;
    const attempt = (): Promise<void> =>
      step().catch((err: unknown) => {
        if (!signal.aborted) this.logger.warn({ err }, 'Could not apply the configured servers; trying again');
        throw err;
      });
    // It fails only once the service is stopping.
    startupRetryPolicy.execute(attempt, signal).catch(() => undefined);
  }
}
