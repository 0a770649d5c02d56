import { randomUUID } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import { intersectToolPatterns } from '@toolgate/contracts/catalog';
import { isFieldSet, type AccessSettings, type KeyFields, type ObjectPermission } from '@toolgate/contracts/keys';
import { toGrants, createReferenceResolver, resolveServerNames, type BoundAccessSettings } from '@toolgate/policy';
import { applyModelDefaults, pickModelSettings, type KeyGenerationConfig } from '../access-settings/key-defaults.ts';
import { rejectUnenforcedMetadata } from '../access-settings/extra-fields.ts';
import { rejectUnknownRestrictions, listServerWarnings } from '../access-settings/server-names.ts';
import { mergeSettings, mergeFields, getUpdatedValue, applyDefaults } from '../access-settings/settings.ts';
import {
  getCallerConstraints,
  getKeyConstraints,
  clampToConstraints,
  findExceededFields,
} from '../authorization/key-constraints.ts';
import { bindDefaultSettings } from '../authorization/default-permission.ts';
import type { ManagementPrincipal, KeyPermissionLevel } from '../authorization/management-principal.ts';
import { clampModels } from '../authorization/model-constraints.ts';
import { assertNoFields, assertUpdateAllowed } from '../authorization/escalation-checks.ts';
import type { KeyPolicyContext } from '../authorization/key-policy-context.ts';
import { GrantComparator } from '../authorization/grant-comparator.ts';
import { GrantScope } from '../authorization/grant-scope.ts';
import { addDuration } from '../access-settings/expiry.ts';
import type { Key } from '../storage/key.ts';

export interface KeyPlan {
  key: Key;
  warnings: string[];
}

function getExpiry(duration: string | null, now: Date): Date | null {
  return duration === null || duration === '-1' ? null : addDuration(duration, now);
}

function applyFields(key: Key, sent: KeyFields, { servers, extraFields }: KeyPolicyContext, now: Date): Key {
  rejectUnenforcedMetadata(sent.metadata, key.metadata);
  const routesOfType = sent.key_type === 'llm_api' ? ['llm_api_routes'] : undefined;
  return {
    ...key,
    alias: getUpdatedValue(sent.key_alias, key.alias),
    userId: getUpdatedValue(sent.user_id, key.userId),
    teamId: getUpdatedValue(sent.team_id, key.teamId),
    expires: sent.duration === undefined ? key.expires : getExpiry(sent.duration, now),
    blocked: sent.blocked ?? key.blocked,
    allowedRoutes: routesOfType ?? getUpdatedValue(sent.allowed_routes, key.allowedRoutes) ?? [],
    metadata: getUpdatedValue(sent.metadata, key.metadata) ?? {},
    modelSettings: mergeFields(key.modelSettings, extraFields.modelSettings),
    access: resolveServerNames(
      { settings: mergeSettings(key.access.settings, sent), serverBindings: key.access.serverBindings },
      sent,
      servers,
    ),
    updatedAt: now,
  };
}

function assertWithinUpperBounds(
  sent: KeyFields,
  { upperbound_key_generate_params: upperBounds }: KeyGenerationConfig,
  now: Date,
): void {
  for (const field of ['duration', 'rpm_limit', 'max_parallel_requests'] as const) {
    const [value, maximum] = [sent[field], upperBounds[field]];
    if (value === undefined || maximum === undefined) continue;
    const toMagnitude = (amount: string | number | null): number =>
      Number((typeof amount === 'string' ? getExpiry(amount, now) : amount) ?? Infinity);
    if (toMagnitude(value) <= toMagnitude(maximum)) continue;
    const message = `${field} is over max limit set in config - user_value=${value}; max_value=${maximum}`;
    throw new ToolgateError('invalid_request', message, { param: field });
  }
}

/** Any value of a budget or token limit denies every model, so only its removal can exceed the upper bound. */
function assertBoundedModelLimitsKept(before: Key, after: Key, config: KeyGenerationConfig): void {
  for (const [field, maximum] of Object.entries(pickModelSettings(config.upperbound_key_generate_params))) {
    if (!isFieldSet(maximum) || !isFieldSet(before.modelSettings[field]) || isFieldSet(after.modelSettings[field]))
      continue;
    const message = `${field} cannot be removed while upperbound_key_generate_params sets it.`;
    throw new ToolgateError('invalid_request', message, { param: field });
  }
}

/**
 * In LiteLLM, listing a server's tools grants the server. Here it does so only for a new key that sets neither
 * `mcp_servers` nor `mcp_access_groups`.
 */
function grantRestrictedServers(permission: ObjectPermission | null | undefined): ObjectPermission | undefined {
  const restricted = Object.keys(permission?.mcp_tool_permissions ?? {});
  if (permission?.mcp_servers || permission?.mcp_access_groups || restricted.length === 0)
    return permission ?? undefined;
  return { ...permission, mcp_servers: restricted };
}

/** A non-admin cannot remove the default tool restrictions of a server that only the defaults grant. */
function getMandatoryRestrictions(
  access: BoundAccessSettings,
  defaults: BoundAccessSettings,
  scope: GrantScope,
): AccessSettings {
  const tools = new Map(Object.entries(access.settings.object_permission?.mcp_tool_permissions ?? {}));
  const resolveReference = createReferenceResolver(defaults);
  for (const [name, allowed] of Object.entries(defaults.settings.object_permission?.mcp_tool_permissions ?? {})) {
    if (scope.comparator.covers(scope.grants, resolveReference(name))) continue;
    tools.set(name, intersectToolPatterns(tools.get(name) ?? allowed, allowed));
  }
  return tools.size > 0 ? { object_permission: { mcp_tool_permissions: Object.fromEntries(tools) } } : {};
}

function applyDefaultPermission(
  access: BoundAccessSettings,
  context: KeyPolicyContext,
  scope: GrantScope,
): BoundAccessSettings {
  const { config, actor } = context;
  const defaults = config.default_key_generate_params.object_permission;
  if (!defaults) return access;
  const bindSettings = (settings: AccessSettings): BoundAccessSettings => bindDefaultSettings(settings, context);
  const merged = bindSettings({
    ...access.settings,
    object_permission: applyDefaults(access.settings.object_permission, defaults),
  });
  if (actor.isAdmin) return merged;
  return bindSettings(
    mergeSettings(
      merged.settings,
      getMandatoryRestrictions(merged, bindSettings({ object_permission: defaults }), scope),
    ),
  );
}

/** Applies the defaults that precede validation, which are all except `object_permission`. */
export function applyRequestDefaults(
  request: KeyFields,
  actor: ManagementPrincipal,
  config: KeyGenerationConfig,
): KeyFields {
  const { object_permission: _, ...defaults } = config.default_key_generate_params;
  const { signedIn, teamId, otherTeams } = actor.principal;
  const soleTeam = signedIn && !otherTeams?.length ? { team_id: teamId } : {};
  const owner = actor.isAdmin ? {} : { user_id: actor.userId, ...soleTeam };
  const metadata = Object.keys(request.metadata ?? {}).length > 0 ? request.metadata : undefined;
  return applyDefaults(
    { ...request, metadata, object_permission: grantRestrictedServers(request.object_permission) },
    { ...config.upperbound_key_generate_params, ...defaults, ...owner },
  );
}

/** `sent` must be the result of `applyRequestDefaults`. */
export function planNewKey(defaultKey: Key, sent: KeyFields, context: KeyPolicyContext): KeyPlan {
  const { actor, team, servers, config, extraFields } = context;
  const scope = new GrantScope(actor, team, new GrantComparator(servers));
  assertWithinUpperBounds(sent, config, defaultKey.createdAt);
  const requested = applyFields(defaultKey, sent, context, defaultKey.createdAt);
  scope.assertGrantsAllowed(toGrants(requested.access), null);

  requested.modelSettings = applyModelDefaults(requested.modelSettings, config);
  const key = { ...requested, access: applyDefaultPermission(requested.access, context, scope) };
  if (actor.ownsKey(key)) key.connectionScopeId = actor.principal.connectionScopeId ?? key.connectionScopeId;
  scope.assertRestrictionsAllowed(sent, {}, key.access);
  rejectUnknownRestrictions(sent, {}, key.access);
  const warnings = [...extraFields.warnings, ...listServerWarnings(sent, key.access, servers)];
  if (actor.isAdmin) return { key, warnings };

  if (actor.principal.signedIn) {
    const exceededFields = scope.comparator.findWidenedFields(actor.principal.key, toGrants(key.access), scope.grants);
    assertNoFields(exceededFields, 'This would exceed your own access in');
  }
  const callerConstraints = getCallerConstraints(actor.principal, key.teamId, servers);
  const tightened = new Set(findExceededFields(getKeyConstraints(key, servers), callerConstraints));
  const models = clampModels(key, context);
  if (models) {
    key.modelSettings = { ...key.modelSettings, models };
    warnings.push(`models was tightened to what the calling key may grant: ${models.join(', ')}.`);
  }
  return {
    key: { ...clampToConstraints(key, callerConstraints), actsAsUser: actor.ownsKey(key) },
    warnings: [...warnings, ...[...tightened].map((field) => `${field} was tightened to that of the calling key.`)],
  };
}

export function planUpdate(
  before: Key,
  sent: KeyFields,
  permissionLevel: KeyPermissionLevel,
  context: KeyPolicyContext,
): KeyPlan {
  const { actor, team, servers, config, extraFields } = context;
  const scope = new GrantScope(actor, team, new GrantComparator(servers));
  const now = new Date();
  const key = applyFields(before, sent, context, now);
  const changedOwnerFields = [
    ...(key.teamId === before.teamId ? [] : ['team_id']),
    ...(key.userId === before.userId ? [] : ['user_id']),
  ];
  if (permissionLevel === 'proxy_admin') {
    scope.assertGrantsAllowed(toGrants(key.access), toGrants(before.access));
    if (changedOwnerFields.includes('user_id'))
      Object.assign(key, { actsAsUser: true, connectionScopeId: randomUUID() });
  } else {
    assertNoFields(changedOwnerFields, 'Only a proxy admin may change');
    assertUpdateAllowed(before, key, permissionLevel, context, scope);
  }
  scope.assertRestrictionsAllowed(sent, before.access.settings, key.access);
  rejectUnknownRestrictions(sent, before.access.settings, key.access);
  assertWithinUpperBounds(sent, config, now);
  assertBoundedModelLimitsKept(before, key, config);
  return { key, warnings: [...extraFields.warnings, ...listServerWarnings(sent, key.access, servers)] };
}
