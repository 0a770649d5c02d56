import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { BatchQueue, type Caller } from '@toolgate/service-runtime';
import { Settings } from '@toolgate/config';
import { copyString } from '@toolgate/json';
import { getLearningScope } from '@toolgate/policy';
import { countSearch, Logger } from '@toolgate/telemetry';
import { CHARACTERS_PER_TOKEN } from '../model/tokens.ts';
import { SearchLogRepository, type NewSearch } from './search-log.repository.ts';

const MAX_LOGGED_QUERY_LENGTH = 1_000;
const FLUSH_TIMEOUT_MS = 2_000;

export interface FinishedSearch {
  query: string;
  hits: string[];
  ranker: string;
  /** On the `performance` clock. */
  startedAt: number;
  savedCharacters: number;
}

/** Writes searches to the log in background batches. */
@Injectable()
export class SearchLogService implements OnApplicationShutdown {
  private readonly queue: BatchQueue<NewSearch>;

  constructor(
    searches: SearchLogRepository,
    private readonly settings: Settings,
    logger: Logger,
  ) {
    this.queue = new BatchQueue({ name: 'searches', write: (batch) => searches.insert(batch), logger });
  }

  add({ principal }: Caller, { query, hits, ranker, startedAt, savedCharacters }: FinishedSearch): void {
    countSearch('tools', ranker, hits.length);
    if (!this.settings.current.toolgate.search.log || query.trim() === '') return;
    this.queue.push({
      at: Date.now(),
      keyId: principal.id,
      rootId: principal.rootId,
      scope: getLearningScope(principal),
      keyAlias: principal.alias,
      query: query.length > MAX_LOGGED_QUERY_LENGTH ? copyString(query.slice(0, MAX_LOGGED_QUERY_LENGTH)) : query,
      hits,
      durationMs: performance.now() - startedAt,
      tokensSaved: Math.max(0, Math.round(savedCharacters / CHARACTERS_PER_TOKEN)),
    });
  }

  /** Waits for queued searches to be stored, up to `FLUSH_TIMEOUT_MS`: under steady load the queue is never empty. */
  async flush(): Promise<void> {
    await Promise.race([this.queue.flush(), sleep(FLUSH_TIMEOUT_MS, undefined, { ref: false })]);
  }

  onApplicationShutdown(): Promise<void> {
    return this.queue.close();
  }
}
