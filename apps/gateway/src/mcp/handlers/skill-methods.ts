import { parseRequest } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import type { McpSkillsService } from '../../skills/mcp-skills.service.ts';
import type { McpRequestContext } from './request-context.ts';

export const SKILLS_CAPABILITY = { 'io.modelcontextprotocol/skills': { directoryRead: true } };

const PageSchema = z.object({ cursor: z.string().optional() });
const UriSchema = PageSchema.extend({ uri: z.string() });

type SkillMethod = (
  skills: McpSkillsService,
  requestContext: McpRequestContext,
  params: JsonObject,
) => Promise<JsonObject>;

/** The methods of the MCP skills extension. */
export const SKILL_METHODS: Record<string, SkillMethod> = {
  'skills/list': (skills, { toolContext }, params) => skills.list(toolContext.caller, parseRequest(PageSchema, params)),
  'skills/get': (skills, { toolContext }, params) => skills.get(toolContext.caller, parseRequest(UriSchema, params)),
  'resources/directory/read': (skills, { toolContext }, params) =>
    skills.readDirectory(toolContext.caller, parseRequest(UriSchema, params)),
};
