import { z } from 'zod';
import { JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { MetadataSchema, NameSchema, warnings } from './access.ts';
import { IssuedKeySchema, NewKeySchema, pageShape } from './keys.ts';
import { UserRoleSchema } from '../principal.ts';
import { memberLimits, newestKeys, TeamRoleSchema, TeamViewSchema } from './teams.ts';

const UserFieldsSchema = z.looseObject({
  user_id: NameSchema.nullish(),
  user_email: NameSchema.nullish(),
  user_alias: NameSchema.nullish(),
  user_role: UserRoleSchema.nullish(),
  blocked: z.boolean().nullish().describe("Stops the user's keys and access tokens"),
  metadata: MetadataSchema.nullish(),
});
export type UserFields = z.infer<typeof UserFieldsSchema>;

const UserViewSchema = z.object({
  user_id: z.string(),
  user_email: z.string().nullable(),
  user_alias: z.string().nullable(),
  user_role: UserRoleSchema,
  blocked: z.boolean(),
  teams: z.array(z.string()),
  metadata: JsonObjectSchema,
  created_at: TimestampSchema,
  updated_at: TimestampSchema,
});
export type UserView = z.infer<typeof UserViewSchema>;

const TeamToJoinSchema = z.union([
  NameSchema.transform((team_id) => ({ team_id, user_role: 'user' as const })),
  z.strictObject({ team_id: NameSchema, user_role: TeamRoleSchema.default('user'), ...memberLimits }),
]);

export const UserOperations = {
  create: defineOperation({
    service: 'keys',
    name: 'users.create',
    summary: 'Create a user and, unless told not to, a key for them from the same fields',
    access: 'admin',
    request: NewKeySchema.extend({
      ...UserFieldsSchema.shape,
      teams: z.array(TeamToJoinSchema).max(1_000).nullish(),
      auto_create_key: z.boolean().default(true),
    }),
    response: IssuedKeySchema.partial().extend({ ...UserViewSchema.shape, warnings }),
    http: [{ method: 'POST', path: '/user/new' }],
  }),
  update: defineOperation({
    service: 'keys',
    name: 'users.update',
    summary: 'Change a user, named by id or else by email',
    access: 'admin',
    request: UserFieldsSchema,
    response: z.object({ user_id: z.string(), data: UserViewSchema, warnings }),
    http: [{ method: 'POST', path: '/user/update' }],
  }),
  info: defineOperation({
    service: 'keys',
    name: 'users.info',
    summary:
      "Show a user, by default the caller's, with their keys and teams; an admin or admin viewer who names none gets all of those",
    access: 'key',
    request: z.object({ user_id: NameSchema.optional() }),
    response: z.object({
      user_id: z.string().nullable(),
      user_info: UserViewSchema.nullable().describe('Null for the master key, which has no user'),
      keys: newestKeys,
      teams: z.array(TeamViewSchema),
    }),
    http: [{ method: 'GET', path: '/user/info' }],
  }),
  list: defineOperation({
    service: 'keys',
    name: 'users.list',
    summary: 'List a page of users',
    access: 'viewer',
    request: z.object({
      page: pageShape.page,
      page_size: pageShape.size.unwrap().default(25),
      role: UserRoleSchema.optional(),
      user_email: NameSchema.optional().describe('Part of an address, in any case'),
      user_ids: NameSchema.optional().describe('Separated by commas'),
      team: NameSchema.optional(),
    }),
    response: z.object({
      users: z.array(UserViewSchema),
      total: z.int(),
      page: z.int(),
      page_size: z.int(),
      total_pages: z.int(),
    }),
    http: [{ method: 'GET', path: '/user/list' }],
  }),
  delete: defineOperation({
    service: 'keys',
    name: 'users.delete',
    summary: 'Delete users and their keys',
    access: 'admin',
    request: z.object({ user_ids: z.array(NameSchema).min(1).max(1_000) }),
    response: z.int().describe('How many users were deleted'),
    http: [{ method: 'POST', path: '/user/delete' }],
  }),
};
