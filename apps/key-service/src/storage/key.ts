import { randomUUID } from 'node:crypto';
import type { Delegation, IssuedKey, KeyView, Limit } from '@toolgate/contracts/keys';
import type { ChangeRecord, Row } from '@toolgate/database';
import type { JsonObject } from '@toolgate/json';
import type { BoundAccessSettings } from '@toolgate/policy';
import { toSettingsResponse } from '../access-settings/settings.ts';
import { tags } from './tags.ts';
import { abbreviateSecret, hashSecret } from './key-secret.ts';

export type LimitField = 'max_parallel_requests' | 'mcp_rpm_limit' | 'rpm_limit';

/** A key, team or signed-in user whose rate counters another key also uses. */
export interface LimitSource {
  kind: 'key' | 'team' | 'signed_in';
  id: string;
  /** A snapshot, which applies once the source is deleted. */
  limits: Limit[];
  /** The limits that a proxy admin has since raised on the dependent key. */
  exemptFields: LimitField[];
}

export interface Lineage {
  rootId: string;
  /** Oldest first. */
  sources: LimitSource[];
}

export interface Key extends Omit<Row.Key, 'access' | 'metadata' | 'modelSettings' | 'delegation' | 'lineage'> {
  access: BoundAccessSettings;
  metadata: JsonObject;
  modelSettings: JsonObject;
  delegation: (Delegation & { names: string[] }) | null;
  lineage: Lineage | null;
}

export function getSecretFields(secret: string): Pick<Key, 'token' | 'name'> {
  return { token: hashSecret(secret), name: abbreviateSecret(secret) };
}

/** Creates a key with no grants. */
export function createDefaultKey(secret: Pick<Key, 'token' | 'name'>, createdBy: string | null): Key {
  const now = new Date();
  return {
    id: randomUUID(),
    ...secret,
    alias: null,
    userId: null,
    actsAsUser: true,
    connectionScopeId: randomUUID(),
    teamId: null,
    expires: null,
    blocked: false,
    allowedRoutes: [],
    access: { settings: {}, serverBindings: [] },
    metadata: {},
    modelSettings: {},
    previousToken: null,
    previousExpires: null,
    rootId: null,
    parentId: null,
    delegation: null,
    lineage: null,
    createdBy,
    createdAt: now,
    updatedAt: now,
  };
}

export function toKeyResponse(key: Key): KeyView {
  return {
    ...key.modelSettings,
    token: key.token,
    key_name: key.name,
    key_alias: key.alias,
    user_id: key.userId,
    team_id: key.teamId,
    expires: key.expires?.toISOString() ?? null,
    blocked: key.blocked,
    allowed_routes: key.allowedRoutes,
    ...toSettingsResponse(key.access.settings),
    metadata: key.metadata,
    tools: key.delegation?.names,
    created_at: key.createdAt.toISOString(),
    created_by: key.createdBy,
    updated_at: key.updatedAt.toISOString(),
  };
}

export function toIssuedKeyResponse(key: Key, secret: string, warnings: string[]): IssuedKey {
  return { key: secret, ...toKeyResponse(key), token_id: key.token, warnings };
}

/** Omits `metadata`, since users store secrets in it. */
function toAuditDetail(key: Key | null): object | undefined {
  if (!key) return undefined;
  const { token, alias, userId, teamId, expires, blocked, allowedRoutes, access, delegation } = key;
  const identity = { ...key.modelSettings, token, key_alias: alias, user_id: userId, team_id: teamId };
  return { ...identity, expires, blocked, allowed_routes: allowedRoutes, tools: delegation?.names, ...access.settings };
}

export function createKeyChange(action: string, before: Key | null, after: Key | null): ChangeRecord {
  const { id, token } = (after ?? before) as Key;
  return {
    tags: [tags.key(id), tags.token(token)],
    audit: {
      action: `key.${action}`,
      target: `key:${token}`,
      detail: { before: toAuditDetail(before), after: toAuditDetail(after) },
    },
  };
}
