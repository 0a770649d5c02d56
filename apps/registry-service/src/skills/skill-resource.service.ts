import { DIRECTORY_MIME_TYPE } from '@modelcontextprotocol/core/ext/skills';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { SKILL_FILE, SKILL_TOOL } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';
import type { Caller } from '@toolgate/service-runtime';
import { lookup } from 'mime-types';
import { decodeDocument } from './bundle/skill-document.ts';
import { toResourceContents, type ResourceContents } from './file-contents.ts';
import { parseSkillUri, formatSkillUri } from './skill-uri.ts';
import { parseCursor, SkillQueryService } from './skill-query.service.ts';
import { SkillCache } from './skill.cache.ts';
import { SkillRepository, type SkillRow, type VersionRow } from './skill.repository.ts';

const PAGE_SIZE = 100;

function toSkillEntry({ handle }: SkillRow, version: VersionRow): JsonObject {
  return {
    uri: formatSkillUri(handle, SKILL_FILE),
    frontmatter: JSON.parse(version.frontmatter),
    resources: version.files.map(({ path, digest, size }) => ({ uri: formatSkillUri(handle, path), digest, size })),
  };
}

function toContentBlock(resource: ResourceContents): JsonObject {
  if ('text' in resource) return { type: 'text', text: resource.text };
  const { mimeType, blob } = resource;
  return /^image\/(png|jpeg|gif|webp)$/.test(mimeType)
    ? { type: 'image', mimeType, data: blob }
    : { type: 'resource', resource };
}

function createResourceNotFoundError(uri: string): ToolgateError {
  return new ToolgateError('not_found', `No skill that this key may use serves ${uri}.`);
}

/** Serves the latest version of each skill through `mcp_tool_call` and the MCP skills extension. */
@Injectable()
export class SkillResourceService {
  constructor(
    private readonly skills: SkillRepository,
    private readonly cache: SkillCache,
    private readonly queryService: SkillQueryService,
  ) {}

  async load(caller: Caller, name: string, path?: string): Promise<JsonObject> {
    const skill = await this.cache.getSkill(caller, name);
    const version = await this.queryService.getSkillVersion(skill);
    const file = await this.queryService.getFile(version, path || SKILL_FILE).catch((error: unknown) => {
      const isWrongPath = error instanceof ToolgateError && error.code === 'not_found';
      throw isWrongPath ? new ToolgateError('invalid_arguments', error.message) : error;
    });
    if (file.path !== SKILL_FILE) {
      return {
        content: [toContentBlock(toResourceContents(formatSkillUri(skill.handle, file.path), file))],
        isError: false,
      };
    }
    const texts = [decodeDocument(file.content)];
    const others = version.files.map((other) => other.path).filter((other) => other !== SKILL_FILE);
    if (!path && others.length > 0) {
      texts.push(
        `To read one of this skill's files, call ${SKILL_TOOL.prefix}${skill.handle} with its "path":\n${others.join('\n')}`,
      );
    }
    return { content: texts.map((text) => ({ type: 'text', text })), isError: false };
  }

  async list(caller: Caller, cursor?: string): Promise<JsonObject> {
    const start = parseCursor(cursor);
    const remaining = (await this.cache.listNewestFirst(caller)).filter(({ position }) => position <= start);
    const page = remaining.slice(0, PAGE_SIZE);
    const versions = new Map(
      (await this.skills.listValidLatestVersions(page)).map((version) => [version.skillId, version]),
    );
    const skills = page.flatMap((skill) =>
      versions.has(skill.id) ? [toSkillEntry(skill, versions.get(skill.id)!)] : [],
    );
    return { skills, nextCursor: remaining[PAGE_SIZE]?.position.toString() };
  }

  async get(caller: Caller, uri: string): Promise<JsonObject> {
    const { skill, version, path } = await this.resolveUri(caller, uri);
    if (path !== SKILL_FILE || version.validationError) throw createResourceNotFoundError(uri);
    return { skill: toSkillEntry(skill, version) };
  }

  async read(caller: Caller, uri: string): Promise<JsonObject> {
    const { version, path } = await this.resolveUri(caller, uri);
    return { contents: [toResourceContents(uri, await this.queryService.getFile(version, path))] };
  }

  async readDirectory(caller: Caller, uri: string): Promise<JsonObject> {
    const { skill, version, path } = await this.resolveUri(caller, uri);
    const directory = path && `${path}/`;
    const children = new Map<string, JsonObject>();
    for (const file of version.files.filter((candidate) => candidate.path.startsWith(directory))) {
      const [name = '', ...descendants] = file.path.slice(directory.length).split('/');
      const kind =
        descendants.length > 0
          ? { mimeType: DIRECTORY_MIME_TYPE }
          : { mimeType: lookup(name) || undefined, size: file.size };
      children.set(name, { uri: formatSkillUri(skill.handle, directory + name), name, ...kind });
    }
    if (children.size === 0) throw createResourceNotFoundError(uri);
    return { resources: [...children.values()] };
  }

  private async resolveUri(
    caller: Caller,
    uri: string,
  ): Promise<{ skill: SkillRow; version: VersionRow; path: string }> {
    const location = parseSkillUri(uri);
    const skill = location && (await this.cache.findVisible(caller, location.handle))?.row;
    if (!location || skill?.handle !== location.handle) throw createResourceNotFoundError(uri);
    return { skill, version: await this.queryService.getSkillVersion(skill), path: location.path };
  }
}
