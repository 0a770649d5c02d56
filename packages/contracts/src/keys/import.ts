import { z } from 'zod';
import { EmptySchema, JsonObjectSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { AccessSettingsSchema, NameSchema, NamesSchema } from './access.ts';
import { UserRoleSchema } from '../principal.ts';
import { TeamRoleSchema } from './teams.ts';

export const IMPORT_BATCH_SIZE = 200;

const name = NameSchema.nullable();
const modelSettings = z
  .looseObject({ models: NamesSchema.optional() })
  .default({})
  .describe('`models`, budgets and the like');

export const ImportedUserSchema = z.object({
  id: NameSchema,
  email: name,
  alias: name,
  role: UserRoleSchema,
  metadata: JsonObjectSchema,
});
export type ImportedUser = z.infer<typeof ImportedUserSchema>;

export const ImportedTeamSchema = z.object({
  id: NameSchema,
  alias: name,
  blocked: z.boolean(),
  settings: AccessSettingsSchema,
  modelSettings,
  members: z.array(z.object({ userId: NameSchema, role: TeamRoleSchema })),
  memberPermissions: NamesSchema,
  metadata: JsonObjectSchema,
});
export type ImportedTeam = z.infer<typeof ImportedTeamSchema>;

export const ImportedKeySchema = z.object({
  id: z.hash('sha256').lowercase().describe("The key's hash"),
  name: NameSchema,
  alias: name,
  userId: name,
  teamId: name,
  expires: TimestampSchema.nullable(),
  blocked: z.boolean(),
  allowedRoutes: NamesSchema,
  settings: AccessSettingsSchema,
  modelSettings,
  metadata: JsonObjectSchema,
  createdAt: TimestampSchema.nullable(),
});
export type ImportedKey = z.infer<typeof ImportedKeySchema>;

const ImportKindSchema = z.enum(['users', 'teams', 'keys']);
export type ImportKind = z.infer<typeof ImportKindSchema>;

function createBatchSchema<Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> {
  return z.array(item).max(IMPORT_BATCH_SIZE).default([]);
}

const ImportOutcomeSchema = z.enum(['created', 'updated', 'unchanged', 'deleted', 'deleted_here', 'conflict']);
export type ImportOutcome = z.infer<typeof ImportOutcomeSchema>;

export const ImportOperations = {
  apply: defineOperation({
    service: 'keys',
    name: 'import.apply',
    summary: 'Create, update or delete a batch of users, teams and hashed keys that another gateway holds',
    access: 'admin',
    request: z.object({
      dry_run: z.boolean().default(false),
      users: createBatchSchema(ImportedUserSchema),
      teams: createBatchSchema(ImportedTeamSchema),
      keys: createBatchSchema(ImportedKeySchema),
      remove: createBatchSchema(z.object({ kind: ImportKindSchema, id: NameSchema })),
    }),
    response: z.array(z.object({ kind: ImportKindSchema, id: z.string(), outcome: ImportOutcomeSchema })),
    http: [{ method: 'POST', path: '/import/records' }],
    timeoutMs: 120_000,
  }),
  inventory: defineOperation({
    service: 'keys',
    name: 'import.inventory',
    summary: 'List the ids of the records that earlier imports created',
    access: 'admin',
    request: EmptySchema,
    response: z.record(ImportKindSchema, z.array(z.string())),
    http: [{ method: 'GET', path: '/import/records' }],
  }),
};
