import { z } from 'zod';
import { connectionShape } from './connection-settings.ts';
import { AddressRangeSchema, JsonObjectSchema } from '../fields.ts';
import { ToolInfoSchema } from './tool-info.ts';

const names = z.array(z.string()).default([]);

/** LiteLLM's rule: the dash separates the server name from the tool name. */
export const ServerNameSchema = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^[^-]*$/, 'A server name or alias cannot hold "-", which parts it from a tool name. Use "_"')
  .regex(/^[^,/\p{Cc}\p{Cs}]*$/u, 'A server name or alias cannot hold ",", "/" or control characters');

const ServerIdSchema = z.string().regex(/^[\w.:@-]{1,200}$/, 'Use up to 200 letters, digits and _ . : @ -');

/** The settings that the access rule reads. None is secret. */
export const accessShape = {
  alias: ServerNameSchema.optional().describe("Replaces the server name in its tools' names"),
  access_groups: names,
  allow_all_keys: z.boolean().default(false),
  available_on_public_internet: z.boolean().default(true),
  allowed_ips: z.array(AddressRangeSchema.or(z.literal('bus'))).default([]),
  allowed_tools: names,
  disallowed_tools: names,
  read_only: z.boolean().optional().describe('Serve only the tools that are marked read-only'),
  disabled: z.boolean().default(false),
};

/** The settings that only the catalog reads. None is secret. */
export const listingShape = {
  server_id: ServerIdSchema.optional().describe('The id that grants and routes use; generated when unset'),
  description: z.string().max(32_000).optional(),
  owner_team: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe('The id of the team whose admins describe and register its tools'),
  mcp_info: JsonObjectSchema.optional(),
  pin_tools: z.boolean().default(false).describe('Withhold new and changed tools until an admin approves them'),
  pinned_tools: z
    .record(z.string(), z.object({ description: z.string().optional(), input_schema: JsonObjectSchema.optional() }))
    .optional()
    .describe('Serve only these tools, with these descriptions and schemas'),
  tool_info: z.record(z.string(), ToolInfoSchema).default({}).describe('By tool name; `*` applies to all'),
  tool_name_to_description: z.record(z.string(), z.string()).default({}),
  list_per_caller: z.boolean().default(false).describe("List the tools with each caller's own credential"),
  refresh_interval: z.number().positive().max(31_536_000).optional().describe('Seconds between listings'),
};

const identityShape = {
  id: z.string(),
  name: z.string(),
  prefix: z.string().describe("The part before the dash in its tools' names"),
  formerNames: z
    .array(z.object({ name: z.string(), until: z.number().describe('Milliseconds since 1970') }))
    .optional()
    .describe('Its previous names and aliases, whose restrictions still apply to it'),
  perCaller: z.boolean().optional().describe('Its tools are listed per credential, so resolve them with `caller`'),
};

export const ServerSettingsSchema = z.strictObject({ ...connectionShape, ...accessShape, ...listingShape });
export type ServerSettings = z.infer<typeof ServerSettingsSchema>;

export const ServerPolicyAttributesSchema = z.object({ ...identityShape, ...accessShape });
export type ServerPolicyAttributes = z.infer<typeof ServerPolicyAttributesSchema>;

/** A server as the executor needs it, credentials included. It crosses private subjects only. */
export const ServerDefinitionSchema = z.object({
  ...connectionShape,
  ...accessShape,
  ...identityShape,
  description: listingShape.description,
  transport: connectionShape.transport.unwrap(),
});
export type ServerDefinition = z.infer<typeof ServerDefinitionSchema>;
