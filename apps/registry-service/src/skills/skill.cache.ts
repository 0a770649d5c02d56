import { Injectable } from '@nestjs/common';
import { ChangeFeedRegistry } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { SKILL_TOOL } from '@toolgate/contracts/registry';
import { Database } from '@toolgate/database';
import { decideSkill, createSkillFilter } from '@toolgate/policy';
import { Logger } from '@toolgate/telemetry';
import type { VisibilityScope } from '../search/visibility-scope.ts';
import { RegistryItemCache, type CachedItem } from '../search/registry-item.cache.ts';
import { RegistrySearchIndex } from '../search/registry-search-index.ts';
import { SkillRepository, type SkillRow } from './skill.repository.ts';

export interface CachedSkill extends CachedItem {
  row: SkillRow;
}

export function getSkillTag(id: string): string {
  return `skill:${id}`;
}

export function createSkillNotFoundError(idOrName: string): ToolgateError {
  return new ToolgateError('not_found', `Skill not found: ${idOrName}`);
}

/** Grants match the handle, so a grant by name does not cover another skill with the same name. */
function toCachedItem(row: SkillRow): CachedSkill {
  const document = {
    id: row.handle,
    name: row.name,
    aliases: [SKILL_TOOL.prefix + row.handle, row.title],
    description: row.description,
    labels: row.title === row.name ? [] : [row.title],
    details: row.excerpt,
  };
  const isGrantableByName = row.byAdmin || row.handle !== row.name;
  return { id: row.id, name: row.handle, owner: row.owner, isGrantableByName, rootId: row.rootId, document, row };
}

@Injectable()
export class SkillCache extends RegistryItemCache<CachedSkill> {
  constructor(
    skills: SkillRepository,
    database: Database,
    feeds: ChangeFeedRegistry,
    settings: Settings,
    logger: Logger,
  ) {
    async function* load(ids?: string[]): AsyncIterable<CachedSkill[]> {
      for await (const rows of skills.readPages(ids)) yield rows.map(toCachedItem);
    }
    const source = { tag: 'skill', load, filter: createSkillFilter, decide: decideSkill };
    super(source, new RegistrySearchIndex('skills', database, settings, logger), feeds.get('registry'));
  }

  /** Finds a skill by id or handle, or else by a name that is unique within `scope`. Throws if there is none. */
  async getSkill(scope: VisibilityScope, idOrName: string): Promise<SkillRow> {
    const exact = await this.findVisible(scope, idOrName);
    if (exact) return exact.row;
    const [match, duplicate] = (await this.listVisible(scope)).values().filter(({ row }) => row.name === idOrName);
    if (!match || duplicate) throw createSkillNotFoundError(idOrName);
    return match.row;
  }

  async listNewestFirst(scope: VisibilityScope): Promise<SkillRow[]> {
    return Array.from((await this.listVisible(scope)).values(), ({ row }) => row).sort(
      (a, b) => b.position - a.position,
    );
  }
}
