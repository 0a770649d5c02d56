import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import {
  SKILL_FILE,
  SKILL_TOOL,
  type FileContent,
  type RegistrySearchOperations,
  type Skill,
  type SkillOperations,
  type SkillVersion,
} from '@toolgate/contracts/registry';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { canReadAll } from '@toolgate/policy';
import { getManagementScope } from '../search/visibility-scope.ts';
import type { BundleFile } from './bundle/bundle.ts';
import { createZip } from './bundle/zip.ts';
import { detectMimeType } from './file-contents.ts';
import { formatSkillUri } from './skill-uri.ts';
import { SkillCache } from './skill.cache.ts';
import { SkillRepository, type SkillRow, type VersionRow } from './skill.repository.ts';

interface Page<Item> {
  data: Item[];
  has_more: boolean;
  next_page: string | null;
}

const MAX_PATHS_IN_ERROR = 50;

export function toSkillResponse(caller: Caller, row: SkillRow): Skill {
  // `owner` is hidden from grantees, so that they do not learn the ids of other users, teams or keys.
  const canReadOwner = canReadAll(caller) || caller.principal.owners.includes(row.owner ?? '');
  return {
    id: row.id,
    type: 'skill',
    source: row.owner ? 'custom' : 'config',
    name: row.name,
    tool_name: SKILL_TOOL.prefix + row.handle,
    uri: formatSkillUri(row.handle, SKILL_FILE),
    display_title: row.title,
    description: row.description,
    owner: canReadOwner ? row.owner : null,
    grantable_by_name: row.byAdmin && row.handle === row.name,
    latest_version: String(row.latestVersion),
    created_at: row.createdAt.toISOString(),
    updated_at: row.updatedAt.toISOString(),
  };
}

/** An invalid skill is omitted from the skills extension, because a strict client would reject the whole list. */
export function getWarnings({ validationError }: { validationError: string | null }): { warnings?: string[] } {
  return validationError ? { warnings: [`The MCP skills extension leaves this skill out: ${validationError}.`] } : {};
}

export function toVersionResponse(row: VersionRow): SkillVersion {
  const frontmatter = JSON.parse(row.frontmatter) as { name: string; description: string };
  return {
    type: 'skill_version',
    skill_id: row.skillId,
    version: String(row.version),
    name: frontmatter.name,
    description: frontmatter.description,
    frontmatter,
    files: row.files,
    created_at: row.createdAt.toISOString(),
    ...getWarnings(row),
  };
}

/** A cursor is the position or version number of its page's first item, so it stays valid when items are deleted. */
export function parseCursor(cursor: string | undefined): number {
  if (!cursor) return 2 ** 31 - 1;
  if (/^\d{1,9}$/.test(cursor)) return Number(cursor);
  throw new ToolgateError(
    'invalid_request',
    'The page cursor is invalid. Use the cursor that the previous page returned.',
  );
}

function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  getCursor: (row: Row) => number,
  toResponse: (row: Row) => Item,
): Page<Item> {
  const next = rows[limit];
  return {
    data: rows.slice(0, limit).map(toResponse),
    has_more: !!next,
    next_page: next ? String(getCursor(next)) : null,
  };
}

/** Reads and searches skills, their versions and their files, filtered by the caller's grants. */
@Injectable()
export class SkillQueryService {
  constructor(
    private readonly skills: SkillRepository,
    private readonly cache: SkillCache,
    private readonly rateLimitService: RateLimitService,
  ) {}

  async get(caller: Caller, idOrName: string): Promise<Skill> {
    return toSkillResponse(caller, await this.cache.getSkill(getManagementScope(caller), idOrName));
  }

  async list(caller: Caller, request: RequestOf<typeof SkillOperations.list>): Promise<Page<Skill>> {
    const { query, top_k, limit, page, after_id, before_id } = request;
    if (query !== undefined) {
      const hits = await this.rateLimitService.run(caller, undefined, () =>
        this.cache.search(getManagementScope(caller), query, top_k),
      );
      const data = hits.map(({ item, score }) => ({ ...toSkillResponse(caller, item.row), search_score: score }));
      return { data, has_more: false, next_page: null };
    }
    const toResponse = (row: SkillRow): Skill => toSkillResponse(caller, row);
    const rows = await this.cache.listNewestFirst(getManagementScope(caller));
    if (before_id) {
      const end = (await this.cache.getSkill(getManagementScope(caller), before_id)).position;
      const newer = rows.filter(({ position }) => position > end);
      return { data: newer.slice(-limit).map(toResponse), has_more: newer.length > limit, next_page: null };
    }
    const start =
      after_id && !page
        ? (await this.cache.getSkill(getManagementScope(caller), after_id)).position - 1
        : parseCursor(page);
    const remaining = rows.filter(({ position }) => position <= start);
    return toPage(remaining, limit, ({ position }) => position, toResponse);
  }

  async search(
    caller: Caller,
    query: string,
    limit: number,
  ): Promise<ResponseOf<typeof RegistrySearchOperations.skills>> {
    const found = await this.rateLimitService.run(caller, undefined, () => this.cache.search(caller, query, limit));
    const hits = found.map(({ item, score }) => {
      const { id, name, display_title, description, tool_name, uri } = toSkillResponse(caller, item.row);
      return {
        skill_id: id,
        name,
        display_title,
        description,
        score,
        uri,
        tool_name,
        inputSchema: SKILL_TOOL.inputSchema,
      };
    });
    return { hits };
  }

  async listVersions(
    caller: Caller,
    request: RequestOf<typeof SkillOperations.listVersions>,
  ): Promise<Page<SkillVersion>> {
    const { id } = await this.cache.getSkill(getManagementScope(caller), request.skill_id);
    const rows = await this.skills.listVersions(id, parseCursor(request.page), request.limit + 1);
    return toPage(rows, request.limit, ({ version }) => version, toVersionResponse);
  }

  async getVersion(caller: Caller, idOrName: string, version: string): Promise<VersionRow> {
    return this.getSkillVersion(await this.cache.getSkill(getManagementScope(caller), idOrName), version);
  }

  async readFile(caller: Caller, idOrName: string, version: string, path: string): Promise<FileContent> {
    const file = await this.getFile(await this.getVersion(caller, idOrName, version), path);
    return { path: file.path, mimeType: detectMimeType(file), content: Buffer.from(file.content).toString('base64') };
  }

  async readArchive(caller: Caller, idOrName: string, version: string): Promise<FileContent> {
    const skill = await this.cache.getSkill(getManagementScope(caller), idOrName);
    const files = await this.skills.readFiles(await this.getSkillVersion(skill, version));
    const archive = await createZip(files.map(({ path, content }) => ({ path: `${skill.name}/${path}`, content })));
    return { path: `${skill.name}.zip`, mimeType: 'application/zip', content: Buffer.from(archive).toString('base64') };
  }

  async getSkillVersion(skill: SkillRow, requestedVersion = 'latest'): Promise<VersionRow> {
    const number =
      requestedVersion === 'latest' ? skill.latestVersion : Number(/^\d{1,9}$/.exec(requestedVersion)?.[0] ?? 0);
    const [row] = await this.skills.listVersions(skill.id, number, 1);
    if (row?.version === number) return row;
    throw new ToolgateError('not_found', `Skill ${skill.name} has no version ${requestedVersion}.`);
  }

  async getFile(version: VersionRow, requestedPath: string): Promise<BundleFile> {
    const path = requestedPath.normalize('NFC').replaceAll('\\', '/').replace(/^\.\//, '');
    const paths = version.files.map((file) => file.path);
    const [file] = paths.includes(path) ? await this.skills.readFiles(version, path) : [];
    if (file) return file;
    const pathList = paths.slice(0, MAX_PATHS_IN_ERROR).join(', ');
    throw new ToolgateError(
      'not_found',
      `The skill has no file ${JSON.stringify(requestedPath.slice(0, 200))}. Its files include: ${pathList}.`,
    );
  }
}
