import { createHash, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError, toStorableText } from '@toolgate/contracts';
import type { SkillUpload } from '@toolgate/contracts/registry';
import type { RecordChange, Transaction } from '@toolgate/database';
import type { SkillBundle } from './bundle/bundle.ts';
import { getSkillTag } from './skill.cache.ts';
import { SkillRepository, type SkillRow, type SkillText } from './skill.repository.ts';

/** Limits the description and instructions that every replica keeps in memory for search. */
const MAX_SEARCH_TEXT_LENGTH = 4_096;

export type SkillTextOverrides = Pick<SkillUpload, 'display_title' | 'description'>;

export type Uploader = { owner: string; rootId: string; byAdmin: boolean } | typeof CONFIG_UPLOADER;

export const CONFIG_UPLOADER = { owner: null, rootId: null, byAdmin: true } as const;

function toSearchText(text: string): string {
  return toStorableText(text, MAX_SEARCH_TEXT_LENGTH);
}

function getSkillText(bundle: SkillBundle, overrides: SkillTextOverrides, title: string): SkillText {
  return {
    title: overrides.display_title ?? title,
    description: toSearchText(overrides.description || bundle.description),
    excerpt: toSearchText(bundle.instructions),
  };
}

/** A skill name cannot contain `_`, so a leading `_` identifies the first segment of a handle as a prefix. */
function createPrefixedHandle({ id, name }: Pick<SkillRow, 'id' | 'name'>): string {
  return `_${id.slice(-12)}/${name}`;
}

/** Writes skills and their versions in the caller's transaction. */
@Injectable()
export class SkillVersionService {
  constructor(
    private readonly skills: SkillRepository,
    private readonly settings: Settings,
  ) {}

  async upsert(
    tx: Transaction,
    recordChange: RecordChange,
    uploader: Uploader,
    bundle: SkillBundle,
    overrides: SkillTextOverrides = {},
  ): Promise<SkillRow> {
    const skill =
      (await this.skills.find(tx, { owner: uploader.owner, name: bundle.name })) ??
      (await this.create(tx, recordChange, uploader, bundle));
    return this.addVersion(tx, recordChange, uploader, skill, bundle, overrides);
  }

  /** Idempotent: a bundle with the digest of the latest version creates no new version. */
  async addVersion(
    tx: Transaction,
    recordChange: RecordChange,
    uploader: Uploader,
    skill: SkillRow,
    bundle: SkillBundle,
    overrides: SkillTextOverrides,
  ): Promise<SkillRow> {
    // A key can share an admin's user id without its role, and must not replace text that is granted by name.
    if (skill.byAdmin && !uploader.byAdmin) {
      throw new ToolgateError(
        'forbidden',
        `A proxy admin uploaded skill ${skill.name}, so only a proxy admin may add a version.`,
      );
    }
    const versions = await this.skills.listVersionDigests(tx, skill.id);
    const isNew = versions[0]?.digest !== bundle.digest;
    if (!isNew && !overrides.display_title && !overrides.description) return skill;
    const latestVersion = skill.latestVersion + (isNew ? 1 : 0);
    if (isNew) {
      await this.enforceVersionLimit(tx, skill, versions);
      await this.assertByteQuota(tx, uploader, bundle);
      await this.skills.addVersion(tx, skill.id, latestVersion, bundle, uploader.rootId);
    }
    const detail = { name: skill.name, version: latestVersion };
    recordChange({ tags: [getSkillTag(skill.id)], audit: { action: 'skill.upload', target: skill.id, detail } });
    const description = overrides.description ?? (isNew ? undefined : skill.description);
    return this.skills.update(tx, skill.id, {
      ...getSkillText(bundle, { ...overrides, description }, skill.title),
      latestVersion,
    });
  }

  private async create(
    tx: Transaction,
    recordChange: RecordChange,
    uploader: Uploader,
    bundle: SkillBundle,
  ): Promise<SkillRow> {
    await this.assertSkillQuota(tx, uploader);
    const { owner } = uploader;
    const { name } = bundle;
    const id = owner
      ? `litellm_skill_${randomUUID()}`
      : `config_skill_${createHash('sha256').update(name).digest('hex').slice(0, 32)}`;
    const skillWithHandle = await this.skills.find(tx, { handle: name });
    // Precedence for the unprefixed handle: the config file, then admins, then other uploaders.
    const takesName = !skillWithHandle || !owner || (uploader.byAdmin && !skillWithHandle.byAdmin);
    if (skillWithHandle && takesName) {
      await this.skills.update(tx, skillWithHandle.id, { handle: createPrefixedHandle(skillWithHandle) });
      recordChange({ tags: [getSkillTag(skillWithHandle.id)] });
    }
    const handle = takesName ? name : createPrefixedHandle({ id, name });
    return this.skills.create(tx, { id, name, handle, ...uploader, ...getSkillText(bundle, {}, name) });
  }

  private async assertSkillQuota(tx: Transaction, uploader: Uploader): Promise<void> {
    const maxCount = this.settings.current.toolgate.skills.max_per_owner;
    if (uploader.byAdmin || (await this.skills.countSkills(tx, uploader.owner, uploader.rootId)) < maxCount) return;
    throw new ToolgateError(
      'too_large',
      `You already own ${maxCount} skills (toolgate.skills.max_per_owner). Delete one first.`,
    );
  }

  private async assertByteQuota(tx: Transaction, uploader: Uploader, { files }: SkillBundle): Promise<void> {
    if (uploader.byAdmin) return;
    const maxBytes = this.settings.current.toolgate.skills.max_bytes_per_key;
    const storedBytes = await this.skills.sumUploadedBytes(tx, uploader.rootId);
    if (files.reduce((sum, { content }) => sum + content.length, storedBytes) <= maxBytes) return;
    throw new ToolgateError(
      'too_large',
      `This upload would take the key's skills past ${maxBytes} bytes (toolgate.skills.max_bytes_per_key). Delete a skill or an old version.`,
    );
  }

  /**
   * At `max_versions`, rejects an upload. A config skill's oldest versions are deleted instead: its source is on disk.
   */
  private async enforceVersionLimit(
    tx: Transaction,
    skill: SkillRow,
    newestFirst: { version: number }[],
  ): Promise<void> {
    const maxCount = this.settings.current.toolgate.skills.max_versions;
    if (newestFirst.length >= maxCount && skill.owner) {
      throw new ToolgateError(
        'too_large',
        `The skill already has ${maxCount} versions (toolgate.skills.max_versions). Delete an old one.`,
      );
    }
    for (const { version } of newestFirst.slice(maxCount - 1)) await this.skills.deleteVersion(tx, skill.id, version);
  }
}
