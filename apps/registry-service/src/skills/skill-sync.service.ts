import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ChangeLog } from '@toolgate/database';
import { Logger } from '@toolgate/telemetry';
import { readSkillDirectories } from './bundle/directory.ts';
import { CONFIG_UPLOADER, SkillVersionService } from './skill-version.service.ts';
import { getSkillTag } from './skill.cache.ts';
import { SkillRepository } from './skill.repository.ts';

/** Synchronizes the stored config skills with the directories in `toolgate.skills.folders`. */
@Injectable()
export class SkillSyncService {
  constructor(
    private readonly skills: SkillRepository,
    private readonly versionService: SkillVersionService,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  async sync(): Promise<void> {
    const names: string[] = [];
    for await (const [directory, bundle] of readSkillDirectories(this.settings)) {
      if (bundle instanceof Error) {
        this.logger.error({ directory, reason: bundle.message }, 'A skill directory was not loaded');
        continue;
      }
      await this.changeLog.commit('system', (tx, recordChange) =>
        this.versionService.upsert(tx, recordChange, CONFIG_UPLOADER, bundle),
      );
      names.push(bundle.name);
    }

    await this.changeLog.commit('system', async (tx, recordChange) => {
      const removedIds = await this.skills.listIdsByOwner(tx, null, names);
      await this.skills.delete(tx, removedIds);
      for (const id of removedIds)
        recordChange({ tags: [getSkillTag(id)], audit: { action: 'skill.delete', target: id } });
    });
  }
}
