import { z } from 'zod';

export const UserRoleSchema = z.enum(['proxy_admin', 'proxy_admin_viewer', 'internal_user', 'internal_user_viewer']);
export type UserRole = z.infer<typeof UserRoleSchema>;

const ServerReferenceSchema = z.object({
  name: z.string().describe('The id, name or alias, as it was given'),
  id: z.string().nullable().describe('The server that had this name at the time; null when none had'),
  since: z.number().optional().describe('The last time before then that a server was renamed from this name'),
});
export type ServerReference = z.infer<typeof ServerReferenceSchema>;

const names = z.array(z.string()).nullable();

/** What one level, a key or a team, sets. Null is unset, which differs from an empty list. */
const GrantsSchema = z.object({
  servers: z.array(ServerReferenceSchema).nullable(),
  accessGroups: names,
  toolPermissions: z.array(z.object({ server: ServerReferenceSchema, tools: z.array(z.string()) })),
  agents: names,
  agentGroups: names,
  skills: names,
  scopes: names,
  readOnly: z.boolean(),
  allowedIps: names,
});
export type Grants = z.infer<typeof GrantsSchema>;

const DelegationSchema = z.object({
  tools: z.array(z.object({ serverId: z.string(), name: z.string().describe("The upstream's own name") })),
  agents: z.array(z.string()),
  skills: z.array(z.string()),
});
export type Delegation = z.infer<typeof DelegationSchema>;

export const LimitSchema = z.object({
  kind: z.enum(['requests', 'parallel']).describe('Requests a minute, or requests in flight'),
  level: z.enum(['key', 'team']),
  limitSubject: z.string().describe('The subject whose counter is incremented'),
  server: ServerReferenceSchema.nullable().describe('Set when only calls to this server count'),
  max: z.number().int(),
});
export type Limit = z.infer<typeof LimitSchema>;

const ModelGrantSchema = z.object({
  names: names.describe('Names, or prefixes that end in `*`. Null is unset'),
  unenforced: z.array(z.string()).describe('Budgets and like settings, any of which denies every model'),
});
export type ModelGrant = z.infer<typeof ModelGrantSchema>;

/** The connection scope of a person's access tokens and of keys derived from them. An admin cannot assign it. */
export const SIGNED_IN_CONNECTION_SCOPE = 'signed-in';

/** An authenticated caller, with every attribute that the access policy reads. */
export const PrincipalSchema = z.object({
  id: z.string().describe("The key's hash, or `master_key`"),
  rootId: z.string().describe('Equal for all keys derived from one credential, and stable across regeneration'),
  alias: z.string().nullable(),
  role: UserRoleSchema.nullable(),
  userId: z.string().nullable(),
  connectionScopeId: z.string().optional().describe("Which of its user's connected accounts it may use"),
  teamId: z.string().nullable(),
  owners: z
    .array(z.string())
    .describe('Its identities as an owner: `user:<id>`, `team:<id>`, `key:<id>`. What it creates belongs to the first'),
  expiresAt: z.number().nullable().describe('Milliseconds since 1970'),
  toolSearch: z.boolean(),
  accessId: z.string().describe('Equal for principals with equal access, so it can key a cache of what they see'),
  unsetMeansAll: z.boolean().describe("True of a proxy admin's key and its children"),
  key: GrantsSchema,
  team: GrantsSchema.nullable(),
  otherTeams: z
    .array(z.object({ id: z.string(), grants: GrantsSchema, models: ModelGrantSchema }))
    .optional()
    .describe('The other teams of a signed-in user. Access is allowed if any of them allows it'),
  signedIn: z.boolean().optional().describe('True for an access token, which has no stored key'),
  delegation: DelegationSchema.nullable().describe('All that a child key may use. A child key manages nothing'),
  limits: z.array(LimitSchema),
  models: z.object({ key: ModelGrantSchema, team: ModelGrantSchema.nullable() }),
});
export type Principal = z.infer<typeof PrincipalSchema>;
