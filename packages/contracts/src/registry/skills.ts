import { z } from 'zod';
import { CountSchema, JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { LabelSchema, searchShape } from './fields.ts';

export const SKILL_FILE = 'SKILL.md';
export const SKILL_SCHEME = 'skill://';

const SkillSchema = z.object({
  id: z.string(),
  type: z.literal('skill'),
  source: z.enum(['custom', 'config']),
  name: z.string(),
  tool_name: z.string().describe('The name that `mcp_tool_call` takes'),
  uri: z.string().describe('Where the MCP skills extension serves its SKILL.md'),
  display_title: z.string(),
  description: z.string(),
  owner: z.string().nullable().describe('Null for a config skill, and to all but its owner and admins'),
  grantable_by_name: z.boolean().describe('Whether a grant of `name` means this skill; otherwise grant its `id`'),
  latest_version: z.string(),
  created_at: TimestampSchema,
  updated_at: TimestampSchema,
  search_score: z.number().optional(),
  warnings: z.array(z.string()).optional(),
});
export type Skill = z.infer<typeof SkillSchema>;

const SkillFileSchema = z.object({
  path: z.string(),
  size: z.number(),
  digest: z.string().describe('`sha256:<hex>` of the bytes'),
});
export type SkillFile = z.infer<typeof SkillFileSchema>;

const SkillVersionSchema = z.object({
  type: z.literal('skill_version'),
  skill_id: z.string(),
  version: z.string(),
  name: z.string(),
  description: z.string(),
  frontmatter: JsonObjectSchema,
  files: z.array(SkillFileSchema),
  warnings: z.array(z.string()).optional(),
  created_at: TimestampSchema,
});
export type SkillVersion = z.infer<typeof SkillVersionSchema>;

const SkillUploadSchema = z.object({
  files: z
    .array(z.object({ path: z.string(), content: z.base64() }))
    .default([])
    .describe('One zip, or a SKILL.md and the files beside it'),
  display_title: LabelSchema.optional(),
  description: z.string().optional().describe("Shown and searched in place of the front matter's"),
  instructions: z.string().optional().describe('With no files, the body of a SKILL.md made from these fields'),
});
export type SkillUpload = z.infer<typeof SkillUploadSchema>;

const FileContentSchema = z.object({ path: z.string(), mimeType: z.string(), content: z.base64() });
export type FileContent = z.infer<typeof FileContentSchema>;

function createPageSchema<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ data: z.ZodArray<Item>; has_more: z.ZodBoolean; next_page: z.ZodNullable<z.ZodString> }> {
  return z.object({ data: z.array(item), has_more: z.boolean(), next_page: z.string().nullable() });
}

const skill_id = z.string().describe("The skill's id or name");
const version = z.coerce.string<string | number>().default('latest').describe('A version number, or `latest`');
const limit = CountSchema.pipe(z.int().min(1).max(1000)).default(10);
const page = z.string().optional().describe('The `next_page` of the page before');
const errors = 'detail-text';

export const SkillOperations = {
  upload: defineOperation({
    service: 'registry',
    name: 'skills.upload',
    summary: 'Store a skill; a name that the caller already owns gets a new version',
    access: 'key',
    request: SkillUploadSchema,
    response: SkillSchema,
    http: [{ method: 'POST', path: '/v1/skills', errors }],
  }),
  list: defineOperation({
    service: 'registry',
    name: 'skills.list',
    summary: 'List the skills that the key may use, newest first, or search them',
    access: 'key',
    request: z.object({
      ...searchShape,
      limit,
      page,
      after_id: z.string().optional(),
      before_id: z.string().optional(),
    }),
    response: createPageSchema(SkillSchema),
    http: [{ method: 'GET', path: '/v1/skills', errors: 'named' }],
  }),
  get: defineOperation({
    service: 'registry',
    name: 'skills.get',
    summary: 'Show a skill',
    access: 'key',
    request: z.object({ skill_id }),
    response: SkillSchema,
    http: [{ method: 'GET', path: '/v1/skills/:skill_id', errors }],
  }),
  delete: defineOperation({
    service: 'registry',
    name: 'skills.delete',
    summary: 'Delete a skill with all its versions',
    access: 'key',
    request: z.object({ skill_id }),
    response: z.object({ id: z.string(), type: z.literal('skill_deleted') }),
    http: [{ method: 'DELETE', path: '/v1/skills/:skill_id', errors }],
  }),
  addVersion: defineOperation({
    service: 'registry',
    name: 'skills.add-version',
    summary: 'Store a new version of a skill',
    access: 'key',
    request: SkillUploadSchema.extend({ skill_id }),
    response: SkillVersionSchema,
    http: [{ method: 'POST', path: '/v1/skills/:skill_id/versions', errors }],
  }),
  listVersions: defineOperation({
    service: 'registry',
    name: 'skills.list-versions',
    summary: "List a skill's versions, newest first",
    access: 'key',
    request: z.object({ skill_id, limit, page }),
    response: createPageSchema(SkillVersionSchema),
    http: [{ method: 'GET', path: '/v1/skills/:skill_id/versions', errors }],
  }),
  getVersion: defineOperation({
    service: 'registry',
    name: 'skills.get-version',
    summary: 'Show a version of a skill, with its list of files',
    access: 'key',
    request: z.object({ skill_id, version }),
    response: SkillVersionSchema,
    http: [{ method: 'GET', path: '/v1/skills/:skill_id/versions/:version', errors }],
  }),
  deleteVersion: defineOperation({
    service: 'registry',
    name: 'skills.delete-version',
    summary: 'Delete a version of a skill other than its latest',
    access: 'key',
    request: z.object({ skill_id, version }),
    response: z.object({ id: z.string(), type: z.literal('skill_version_deleted') }),
    http: [{ method: 'DELETE', path: '/v1/skills/:skill_id/versions/:version', errors }],
  }),
  readFile: defineOperation({
    service: 'registry',
    name: 'skills.read-file',
    summary: 'Read one file of a skill',
    access: 'key',
    request: z.object({ skill_id, version, path: z.string() }),
    response: FileContentSchema,
  }),
  readArchive: defineOperation({
    service: 'registry',
    name: 'skills.read-archive',
    summary: 'Read all files of a skill as a zip',
    access: 'key',
    request: z.object({ skill_id, version }),
    response: FileContentSchema,
  }),
};

const uri = z.string();

/** The skills as MCP shows them. Each response is the MCP result. */
export const SkillResourceOperations = {
  load: defineOperation({
    service: 'registry',
    name: 'skill-resources.load',
    summary: "Load a skill's instructions, or one of its files, as a tool result",
    access: 'key',
    request: z.object({ name: z.string(), path: z.string().optional() }),
    response: JsonObjectSchema,
  }),
  list: defineOperation({
    service: 'registry',
    name: 'skill-resources.list',
    summary: 'Handle `skills/list`',
    access: 'key',
    request: z.object({ cursor: z.string().optional() }),
    response: JsonObjectSchema,
  }),
  get: defineOperation({
    service: 'registry',
    name: 'skill-resources.get',
    summary: 'Handle `skills/get`',
    access: 'key',
    request: z.object({ uri }),
    response: JsonObjectSchema,
  }),
  read: defineOperation({
    service: 'registry',
    name: 'skill-resources.read',
    summary: 'Handle `resources/read` for a file of a skill',
    access: 'key',
    request: z.object({ uri }),
    response: JsonObjectSchema,
  }),
  readDirectory: defineOperation({
    service: 'registry',
    name: 'skill-resources.read-directory',
    summary: 'Handle `resources/directory/read` for a directory of a skill',
    access: 'key',
    request: z.object({ uri }),
    response: JsonObjectSchema,
  }),
};
