import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Settings } from '@toolgate/config';
import { getRetentionCutoff } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { TaskOwnershipRepository } from '../agents/task-ownership.repository.ts';
import { StoredResponseRepository } from '../responses/stored-response.repository.ts';

const RETENTION_INTERVAL_MS = 3_600_000;

/** Deletes task ownership rows after `agents.task_days` and stored response ids after `chat.response_days`. */
@Injectable()
export class RegistryRetentionJob implements OnApplicationBootstrap {
  constructor(
    private readonly ownerships: TaskOwnershipRepository,
    private readonly responses: StoredResponseRepository,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    void this.deleteExpired();
  }

  @Interval(RETENTION_INTERVAL_MS)
  async deleteExpired(): Promise<void> {
    const { agents, chat } = this.settings.current.toolgate;
    await Promise.all([
      this.ownerships.deleteUnusedSince(getRetentionCutoff(agents.task_days)),
      this.responses.deleteCreatedBefore(getRetentionCutoff(chat.response_days)),
    ]).catch((err: unknown) => this.logger.warn({ err }, 'Could not delete expired tasks and responses'));
  }
}
