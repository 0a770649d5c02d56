import { z } from 'zod';
import { JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { AccessSettingsSchema, MetadataSchema, NameSchema, NamesSchema, warnings } from './access.ts';
import { KeyViewSchema } from './keys.ts';
import { PrincipalSchema } from '../principal.ts';

export const TeamRoleSchema = z.enum(['admin', 'user']);
export type TeamRole = z.infer<typeof TeamRoleSchema>;

const userReference = { user_id: NameSchema.nullish(), user_email: NameSchema.nullish() };
export type UserReference = z.infer<z.ZodObject<typeof userReference>>;

const memberLimit = z.null('Toolgate has no limits on a member. Set it on their key').optional();
/** LiteLLM's limits on one member of a team. */
export const memberLimits = {
  allowed_models: memberLimit,
  budget_duration: memberLimit,
  max_budget_in_team: memberLimit,
  model_max_budget: memberLimit,
  rpm_limit: memberLimit,
  temp_budget_expiry: memberLimit,
  temp_budget_increase: memberLimit,
  tpm_limit: memberLimit,
};

const NewMemberSchema = z.strictObject({ ...userReference, role: TeamRoleSchema.default('user') });
export type NewMember = z.infer<typeof NewMemberSchema>;
const NewMembersSchema = z.array(NewMemberSchema).max(1_000);

const MemberSchema = z.object({ user_id: z.string(), user_email: z.string().nullable(), role: TeamRoleSchema });

const TeamFieldsSchema = z.looseObject({
  ...AccessSettingsSchema.shape,
  team_alias: NameSchema.nullish(),
  blocked: z.boolean().nullish(),
  metadata: MetadataSchema.nullish(),
  team_member_permissions: NamesSchema.nullish().describe('With `/key/generate`, plain members may create team keys'),
});
export type TeamFields = z.infer<typeof TeamFieldsSchema>;

export const TeamViewSchema = z.looseObject({
  ...AccessSettingsSchema.shape,
  team_id: z.string(),
  team_alias: z.string().nullable(),
  blocked: z.boolean(),
  metadata: JsonObjectSchema,
  members_with_roles: z.array(MemberSchema),
  team_member_permissions: z.array(z.string()),
  created_at: TimestampSchema,
  updated_at: TimestampSchema,
});
export type TeamView = z.infer<typeof TeamViewSchema>;

export const newestKeys = z.array(KeyViewSchema).describe('The newest 1,000; `/key/list` pages through all');
const TeamRequestSchema = z.object({ team_id: NameSchema });

export const TeamOperations = {
  create: defineOperation({
    service: 'keys',
    name: 'teams.create',
    summary: 'Create a team',
    access: 'admin',
    request: TeamFieldsSchema.extend({ team_id: NameSchema.nullish(), members_with_roles: NewMembersSchema.nullish() }),
    response: TeamViewSchema.extend({ warnings }),
    http: [{ method: 'POST', path: '/team/new' }],
  }),
  update: defineOperation({
    service: 'keys',
    name: 'teams.update',
    summary: "Change a team. The team's own admins may change its alias, metadata and member permissions",
    access: 'key',
    request: TeamFieldsSchema.extend(TeamRequestSchema.shape),
    response: z.object({ team_id: z.string(), data: TeamViewSchema, warnings }),
    http: [{ method: 'POST', path: '/team/update' }],
  }),
  info: defineOperation({
    service: 'keys',
    name: 'teams.info',
    summary: 'Show a team with its members and keys',
    access: 'key',
    request: TeamRequestSchema,
    response: z.object({
      team_id: z.string(),
      team_info: TeamViewSchema,
      keys: newestKeys,
      team_memberships: z.array(MemberSchema.extend({ team_id: z.string() })),
    }),
    http: [{ method: 'GET', path: '/team/info' }],
  }),
  list: defineOperation({
    service: 'keys',
    name: 'teams.list',
    summary: "List the caller's teams; an admin sees all",
    access: 'key',
    request: z.object({ user_id: NameSchema.optional() }),
    response: z.array(TeamViewSchema),
    http: [{ method: 'GET', path: '/team/list' }],
  }),
  block: defineOperation({
    service: 'keys',
    name: 'teams.block',
    summary: 'Block a team and all of its keys',
    access: 'admin',
    request: TeamRequestSchema,
    response: TeamViewSchema,
    http: [{ method: 'POST', path: '/team/block' }],
  }),
  unblock: defineOperation({
    service: 'keys',
    name: 'teams.unblock',
    summary: 'Unblock a team and its keys',
    access: 'admin',
    request: TeamRequestSchema,
    response: TeamViewSchema,
    http: [{ method: 'POST', path: '/team/unblock' }],
  }),
  delete: defineOperation({
    service: 'keys',
    name: 'teams.delete',
    summary: 'Delete teams and their keys',
    access: 'admin',
    request: z.object({ team_ids: z.array(NameSchema).min(1).max(1_000) }),
    response: z.object({ deleted_teams: z.array(z.string()) }),
    http: [{ method: 'POST', path: '/team/delete' }],
  }),
  addMember: defineOperation({
    service: 'keys',
    name: 'teams.member-add',
    summary: 'Add members to a team, creating users that do not exist',
    access: 'key',
    request: TeamRequestSchema.extend({
      member: z.union([NewMemberSchema, NewMembersSchema]),
      ...memberLimits,
    }).strict(),
    response: TeamViewSchema,
    http: [{ method: 'POST', path: '/team/member_add' }],
  }),
  updateMember: defineOperation({
    service: 'keys',
    name: 'teams.member-update',
    summary: "Change a member's role",
    access: 'key',
    request: TeamRequestSchema.extend({ ...userReference, role: TeamRoleSchema, ...memberLimits }).strict(),
    response: TeamViewSchema,
    http: [{ method: 'POST', path: '/team/member_update' }],
  }),
  isAdministered: defineOperation({
    service: 'keys',
    name: 'teams.is-administered',
    summary: 'Report whether a principal is an admin of a team',
    access: 'service',
    request: z.object({ principal: PrincipalSchema, teamId: z.string() }),
    response: z.boolean(),
  }),
  deleteMember: defineOperation({
    service: 'keys',
    name: 'teams.member-delete',
    summary: 'Remove a member, and delete their keys in the team',
    access: 'key',
    request: TeamRequestSchema.extend(userReference),
    response: TeamViewSchema,
    http: [{ method: 'POST', path: '/team/member_delete' }],
  }),
};
