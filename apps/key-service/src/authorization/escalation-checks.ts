import { toGrants } from '@toolgate/policy';
import type { Key } from '../storage/key.ts';
import { getCallerConstraints, getKeyConstraints, findExceededFields } from './key-constraints.ts';
import { bindDefaultSettings } from './default-permission.ts';
import { createForbiddenError, type KeyPermissionLevel } from './management-principal.ts';
import { clampModels, findWidenedModelFields } from './model-constraints.ts';
import { GrantComparator, omitTeamCappedGrants } from './grant-comparator.ts';
import { GrantScope } from './grant-scope.ts';
import type { KeyPolicyContext } from './key-policy-context.ts';

const EXCEEDS_TEAM_MESSAGE = "This would exceed the team's grants in";

export function assertNoFields(fields: string[], reason: string): void {
  if (fields.length > 0)
    throw createForbiddenError(`${reason}: ${[...new Set(fields)].join(', ')}. Ask a proxy admin.`, fields[0]);
}

/**
 * In a field that the team leaves unset, a proxy admin may have granted a key more than a team admin could. Rejects
 * such a key, so that a team admin cannot regenerate or widen it.
 */
function assertWithinTeamGrants({ access }: Key, context: KeyPolicyContext, scope: GrantScope): void {
  const { object_permission } = context.config.default_key_generate_params;
  const defaults = toGrants(bindDefaultSettings({ object_permission }, context));
  const uncappedGrants = omitTeamCappedGrants(scope.grants, toGrants(access));
  scope.assertGrantsAllowed(uncappedGrants, defaults);
  const removesRestrictions = scope.comparator.widensToolPermissions(defaults, uncappedGrants, scope.grants, {
    grants: scope.grants,
  });
  assertNoFields(removesRestrictions ? ['mcp_tool_permissions'] : [], EXCEEDS_TEAM_MESSAGE);
}

/** Throws unless a non-admin with `permissionLevel` may change the key from `before` to `after`. */
export function assertUpdateAllowed(
  before: Key,
  after: Key,
  permissionLevel: KeyPermissionLevel,
  context: KeyPolicyContext,
  scope: GrantScope,
): void {
  assertNoFields(findWidenedModelFields(before, after, context), 'Only a proxy admin may widen');
  const [current, requested] = [toGrants(before.access), toGrants(after.access)];
  const { actor, servers } = context;
  const constraints = getKeyConstraints(after, servers);
  const loosened = findExceededFields(constraints, getKeyConstraints(before, servers));
  if (before.blocked && !after.blocked) loosened.push('blocked');
  if (before.allowedRoutes.length > 0 && after.allowedRoutes.length === 0) loosened.push('allowed_routes');
  const widened = [...scope.comparator.findWidenedFields(current, requested, scope.grants), ...loosened];
  if (permissionLevel === 'owner') return assertNoFields(widened, 'You may only narrow this key, and this widens');

  scope.assertGrantsAllowed(requested, current);
  const exceededCallerFields = findExceededFields(
    constraints,
    getCallerConstraints(actor.principal, after.teamId, servers),
  );
  assertNoFields(
    loosened.filter((field) => exceededCallerFields.includes(field)),
    'This would exceed the calling key in',
  );
  // Clearing allowed_routes would give the key its user's role.
  assertNoFields(
    loosened.filter((field) => field === 'allowed_routes'),
    'Only a proxy admin may clear',
  );
  if (widened.length > 0) assertWithinTeamGrants(after, context, scope);
}

/**
 * Regeneration returns the new secret, so a non-admin may regenerate only a key with no more access than the calling
 * key could obtain.
 */
export function authorizeRegeneration(key: Key, permissionLevel: KeyPermissionLevel, context: KeyPolicyContext): Key {
  const { actor, team, servers } = context;
  if (permissionLevel === 'proxy_admin' || actor.isCallingKey(key)) return key;
  const { principal } = actor;
  const scope = new GrantScope(actor, team, new GrantComparator(servers));
  const exceededFields = findExceededFields(
    getKeyConstraints(key, servers),
    getCallerConstraints(principal, key.teamId, servers),
  );
  if (clampModels(key, context)) exceededFields.push('models');
  if (permissionLevel === 'team_admin') {
    assertWithinTeamGrants(key, context, scope);
  } else {
    if (key.teamId !== principal.teamId) exceededFields.push('team_id');
    exceededFields.push(...scope.comparator.findWidenedFields(principal.key, toGrants(key.access), scope.grants));
  }
  assertNoFields(exceededFields, 'Regenerate this key with its own secret, since it exceeds the calling key in');
  return { ...key, actsAsUser: key.actsAsUser && actor.ownsKey(key) };
}
