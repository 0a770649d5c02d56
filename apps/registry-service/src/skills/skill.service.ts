import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { Skill, SkillUpload, SkillVersion } from '@toolgate/contracts/registry';
import { ChangeLog } from '@toolgate/database';
import { isProxyAdmin } from '@toolgate/policy';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { getManagementScope } from '../search/visibility-scope.ts';
import { readBundleUpload } from './bundle/upload.ts';
import { SkillVersionService, type Uploader } from './skill-version.service.ts';
import { toSkillResponse, toVersionResponse, SkillQueryService, getWarnings } from './skill-query.service.ts';
import { SkillCache, createSkillNotFoundError, getSkillTag } from './skill.cache.ts';
import { SkillRepository, type SkillRow } from './skill.repository.ts';

/** Returns the owner id for the caller's uploads. Throws if the caller may not write skills. */
function getWritingOwner({ principal }: Caller): string {
  const [owner] = principal.owners;
  const isReadOnly = principal.role?.endsWith('_viewer') || principal.key.readOnly || principal.team?.readOnly;
  if (owner && !isReadOnly && !principal.delegation) return owner;
  throw new ToolgateError('forbidden', 'A viewer, a read-only key or a child key cannot change skills.');
}

function createUploader(caller: Caller): Uploader {
  return {
    owner: getWritingOwner(caller),
    rootId: caller.principal.rootId,
    byAdmin: isProxyAdmin(caller),
  };
}

/** Uploads and deletes skills for their owners. */
@Injectable()
export class SkillService {
  constructor(
    private readonly skills: SkillRepository,
    private readonly versionService: SkillVersionService,
    private readonly cache: SkillCache,
    private readonly queryService: SkillQueryService,
    private readonly changeLog: ChangeLog,
    private readonly settings: Settings,
    private readonly rateLimitService: RateLimitService,
  ) {}

  async upload(caller: Caller, upload: SkillUpload): Promise<Skill> {
    const uploader = createUploader(caller);
    return this.rateLimitService.run(caller, undefined, async () => {
      const bundle = await readBundleUpload(upload, this.settings.current.toolgate.limits);
      const skill = await this.changeLog.commit(caller, (tx, recordChange) =>
        this.versionService.upsert(tx, recordChange, uploader, bundle, upload),
      );
      return { ...toSkillResponse(caller, skill), ...getWarnings(bundle) };
    });
  }

  async addVersion(caller: Caller, idOrName: string, upload: SkillUpload): Promise<SkillVersion> {
    const { id, name } = await this.getOwnedSkill(caller, idOrName);
    return this.rateLimitService.run(caller, undefined, async () => {
      const bundle = await readBundleUpload(upload, this.settings.current.toolgate.limits);
      if (bundle.name !== name) {
        throw new ToolgateError(
          'invalid_request',
          `The skill is named ${name}, but this version is named ${bundle.name}.`,
        );
      }
      const skill = await this.changeLog.commit(caller, async (tx, recordChange) => {
        const current = await this.skills.find(tx, { id });
        if (!current) throw createSkillNotFoundError(idOrName);
        return this.versionService.addVersion(tx, recordChange, createUploader(caller), current, bundle, upload);
      });
      return toVersionResponse(await this.queryService.getSkillVersion(skill));
    });
  }

  async delete(caller: Caller, idOrName: string): Promise<string> {
    const { id, name } = await this.getOwnedSkill(caller, idOrName);
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.skills.delete(tx, [id]);
      recordChange({ tags: [getSkillTag(id)], audit: { action: 'skill.delete', target: id, detail: { name } } });
    });
    return id;
  }

  async deleteVersion(caller: Caller, idOrName: string, requestedVersion: string): Promise<string> {
    const skill = await this.getOwnedSkill(caller, idOrName);
    const { version } = await this.queryService.getSkillVersion(skill, requestedVersion);
    if (version === skill.latestVersion) {
      throw new ToolgateError(
        'invalid_request',
        'The latest version cannot be deleted. Upload another, or delete the skill.',
      );
    }
    await this.changeLog.commit(caller, async (tx, recordChange) => {
      await this.skills.deleteVersion(tx, skill.id, version);
      recordChange({
        audit: { action: 'skill.delete_version', target: skill.id, detail: { name: skill.name, version } },
      });
    });
    return String(version);
  }

  private async getOwnedSkill(caller: Caller, idOrName: string): Promise<SkillRow> {
    getWritingOwner(caller);
    const skill = await this.cache.getSkill(getManagementScope(caller), idOrName);
    if (!skill.owner) {
      throw new ToolgateError(
        'invalid_request',
        `Skill ${skill.name} comes from a directory in the config file. Change it there.`,
      );
    }
    if (isProxyAdmin(caller) || caller.principal.owners.includes(skill.owner)) return skill;
    throw new ToolgateError('forbidden', `Only its owner or a proxy admin may change skill ${skill.name}.`);
  }
}
