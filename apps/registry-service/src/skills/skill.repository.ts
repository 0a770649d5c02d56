import { Injectable } from '@nestjs/common';
import type { SkillFile } from '@toolgate/contracts/registry';
import { Database, type Row, type Transaction } from '@toolgate/database';
import { readPages } from '../search/read-pages.ts';
import type { SkillBundle, BundleFile } from './bundle/bundle.ts';

export type SkillRow = Row.Skill;
export type VersionRow = Row.SkillVersion & { files: SkillFile[] };
export type SkillText = Pick<SkillRow, 'title' | 'description' | 'excerpt'>;

const INCLUDE_FILE_LIST = {
  files: { select: { path: true, size: true, digest: true }, orderBy: { path: 'asc' } },
} as const;

@Injectable()
export class SkillRepository {
  constructor(private readonly database: Database) {}

  readPages(ids?: string[]): AsyncIterable<SkillRow[]> {
    return readPages(ids, (query) => this.database.skill.findMany(query));
  }

  find(tx: Transaction, where: Partial<Pick<SkillRow, 'id' | 'handle' | 'owner' | 'name'>>): Promise<SkillRow | null> {
    return tx.skill.findFirst({ where });
  }

  async listIdsByOwner(tx: Transaction, owner: string | null, exceptNames: string[] = []): Promise<string[]> {
    const rows = await tx.skill.findMany({ where: { owner, name: { notIn: exceptNames } }, select: { id: true } });
    return rows.map(({ id }) => id);
  }

  countSkills(tx: Transaction, owner: string, rootId: string): Promise<number> {
    return tx.skill.count({ where: { OR: [{ owner }, { rootId }] } });
  }

  async sumUploadedBytes(tx: Transaction, rootId: string): Promise<number> {
    const { _sum } = await tx.skillFile.aggregate({ where: { skillVersion: { rootId } }, _sum: { size: true } });
    return _sum.size ?? 0;
  }

  create(
    tx: Transaction,
    skill: Pick<SkillRow, 'id' | 'name' | 'handle' | 'owner' | 'byAdmin' | 'rootId'> & SkillText,
  ): Promise<SkillRow> {
    return tx.skill.create({ data: { ...skill, latestVersion: 0 } });
  }

  update(
    tx: Transaction,
    id: string,
    data: Partial<SkillText & Pick<SkillRow, 'handle' | 'latestVersion'>>,
  ): Promise<SkillRow> {
    return tx.skill.update({ where: { id }, data });
  }

  async delete(tx: Transaction, ids: string[]): Promise<void> {
    await tx.skill.deleteMany({ where: { id: { in: ids } } });
  }

  /** Newest first. */
  listVersionDigests(tx: Transaction, skillId: string): Promise<{ version: number; digest: string }[]> {
    return tx.skillVersion.findMany({
      where: { skillId },
      select: { version: true, digest: true },
      orderBy: { version: 'desc' },
    });
  }

  async addVersion(
    tx: Transaction,
    skillId: string,
    version: number,
    { frontmatter, digest, validationError, files }: SkillBundle,
    rootId: string | null,
  ): Promise<void> {
    await tx.skillVersion.create({
      data: { skillId, version, rootId, digest, validationError, frontmatter: JSON.stringify(frontmatter) },
    });
    // Content is transferred as base64, as in `readFiles`, because the PGlite driver converts bytea one byte at a time.
    await tx.$executeRaw`
      INSERT INTO skill_files (skill_id, version, path, digest, size, content)
      SELECT ${skillId}, ${version}, path, digest, size, decode(content, 'base64')
      FROM unnest(
        ${files.map((file) => file.path)}::text[],
        ${files.map((file) => file.digest)}::text[],
        ${files.map((file) => file.content.length)}::int[],
        ${files.map((file) => Buffer.from(file.content).toString('base64'))}::text[]
      ) AS input (path, digest, size, content)`;
  }

  async deleteVersion(tx: Transaction, skillId: string, version: number): Promise<void> {
    await tx.skillVersion.deleteMany({ where: { skillId, version } });
  }

  /** Versions up to `maxVersion`, newest first. */
  listVersions(skillId: string, maxVersion: number, take: number): Promise<VersionRow[]> {
    const where = { skillId, version: { lte: maxVersion } };
    return this.database.skillVersion.findMany({
      where,
      take,
      orderBy: { version: 'desc' },
      include: INCLUDE_FILE_LIST,
    });
  }

  /** The latest version of each skill in `skills`, unless it has a `validationError`. */
  listValidLatestVersions(skills: SkillRow[]): Promise<VersionRow[]> {
    const OR = skills.map(({ id, latestVersion }) => ({ skillId: id, version: latestVersion }));
    return this.database.skillVersion.findMany({ where: { OR, validationError: null }, include: INCLUDE_FILE_LIST });
  }

  /** The file at `path`, or every file. */
  async readFiles({ skillId, version }: VersionRow, path: string | null = null): Promise<BundleFile[]> {
    const rows = await this.database.$queryRaw<{ path: string; content: string }[]>`
      SELECT path, encode(content, 'base64') AS content FROM skill_files
      WHERE skill_id = ${skillId} AND version = ${version} AND path = coalesce(${path}::text, path) ORDER BY path`;
    return rows.map((row) => ({ path: row.path, content: Buffer.from(row.content, 'base64') }));
  }
}
