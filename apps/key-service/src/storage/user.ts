import type { UserRole, UserView } from '@toolgate/contracts/keys';
import type { ChangeRecord, Row } from '@toolgate/database';
import type { JsonObject } from '@toolgate/json';
import { tags } from './tags.ts';

export const DEFAULT_ROLE = 'internal_user';

export interface User extends Omit<Row.User, 'role' | 'metadata' | 'emailKey'> {
  role: UserRole;
  metadata: JsonObject;
}

export function createDefaultUser(id: string): User {
  const now = new Date();
  return {
    id,
    email: null,
    alias: null,
    role: DEFAULT_ROLE,
    blocked: false,
    claimsAt: null,
    metadata: {},
    createdAt: now,
    updatedAt: now,
  };
}

export function toUserResponse(user: User, teams: string[]): UserView {
  return {
    user_id: user.id,
    user_email: user.email,
    user_alias: user.alias,
    user_role: user.role,
    blocked: user.blocked,
    teams,
    metadata: user.metadata,
    created_at: user.createdAt.toISOString(),
    updated_at: user.updatedAt.toISOString(),
  };
}

export function toUserAuditDetail({ email, alias, role, blocked }: User): object {
  return { user_email: email, user_alias: alias, user_role: role, blocked };
}

export function createUserChange(action: string, userId: string, detail: object): ChangeRecord {
  return { tags: [tags.user(userId)], audit: { action: `user.${action}`, target: `user:${userId}`, detail } };
}
