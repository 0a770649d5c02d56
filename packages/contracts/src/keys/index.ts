import { AuditOperations } from './audit.ts';
import { AuthOperations } from './auth.ts';
import { CallLogOperations } from './call-log.ts';
import { ConnectionOperations } from './connections.ts';
import { ImportOperations } from './import.ts';
import { InsightOperations } from './insight.ts';
import { KeyOperations } from './keys.ts';
import { LimitOperations } from './limits.ts';
import { ServerGrantOperations } from './server-grants.ts';
import { SsoOperations } from './sso.ts';
import { TeamOperations } from './teams.ts';
import { UserOperations } from './users.ts';

export {
  AccessSettingsSchema,
  LimitValueSchema,
  MetadataSchema,
  ModelListSchema,
  NameSchema,
  ObjectPermissionSchema,
  type AccessSettings,
  type ObjectPermission,
} from './access.ts';
export { AuditOperations, type CallAggregate } from './audit.ts';
export { AuthOperations, type AuthResult } from './auth.ts';
export { CallLogOperations, MAX_RECORDED_PAYLOAD } from './call-log.ts';
export {
  getAccountsTag,
  ConnectionOperations,
  usesConnectedAccounts,
  type AccountServer,
  type AccountToken,
  type ConnectionView,
} from './connections.ts';
export { DurationSchema, parseDuration } from './duration.ts';
export {
  HARMLESS_FIELDS,
  isFieldSet,
  MODEL_FIELDS,
  findUnenforcedMetadata,
  UNENFORCED_FIELDS,
  UNSUPPORTED_FIELDS,
} from './litellm-fields.ts';
export {
  IMPORT_BATCH_SIZE,
  ImportedKeySchema,
  ImportedTeamSchema,
  ImportedUserSchema,
  ImportOperations,
  type ImportedKey,
  type ImportedTeam,
  type ImportedUser,
  type ImportKind,
  type ImportOutcome,
} from './import.ts';
export { InsightOperations, type Explanation } from './insight.ts';
export { KeyOperations, MCP_ROUTE_GROUPS, type IssuedKey, type KeyFields, type KeyView, type NewKey } from './keys.ts';
export { LEASE_MS, LimitOperations } from './limits.ts';
export type { FlowCallback, FlowStart } from './oauth.ts';
export {
  SIGNED_IN_CONNECTION_SCOPE,
  UserRoleSchema,
  type Delegation,
  type Grants,
  type Limit,
  type ModelGrant,
  type Principal,
  type ServerReference,
  type UserRole,
} from '../principal.ts';
export { ServerGrantOperations } from './server-grants.ts';
export { SsoOperations, type SignIn } from './sso.ts';
export {
  TeamOperations,
  type NewMember,
  type TeamFields,
  type TeamRole,
  type TeamView,
  type UserReference,
} from './teams.ts';
export { UserOperations, type UserFields, type UserView } from './users.ts';

export const keysApi = [
  AuthOperations,
  KeyOperations,
  InsightOperations,
  TeamOperations,
  UserOperations,
  AuditOperations,
  ImportOperations,
  CallLogOperations,
  LimitOperations,
  SsoOperations,
  ServerGrantOperations,
  ConnectionOperations,
];
export type { CallRecord } from '../call-record.ts';
