import type { ModelGrant } from '@toolgate/contracts/keys';
import { matchesModel, parseModelList, intersectModels, formatModelList } from '@toolgate/policy';
import { getModelGrant, getKeyModelGrant } from '../access-settings/model-grants.ts';
import type { Key } from '../storage/key.ts';
import type { KeyPolicyContext } from './key-policy-context.ts';

/** A null list inherits whatever the team is granted later, so it is never within `outer`. */
function isWithin(names: ModelGrant['names'], outer: string[]): boolean {
  return names?.every((name) => matchesModel(outer, name)) ?? false;
}

/** The models of a key that has no `models` list. */
function getInheritedModels({ team, defaultModels }: KeyPolicyContext): string[] {
  return (team && getModelGrant(team.modelSettings).names) ?? defaultModels;
}

/** The model fields in which `after` allows more than `before`. */
export function findWidenedModelFields(before: Key, after: Key, context: KeyPolicyContext): string[] {
  const [current, requested] = [getKeyModelGrant(before), getKeyModelGrant(after)];
  const removedLimits = current.unenforced.filter((field) => !requested.unenforced.includes(field));
  const staysUnset = current.names === null && requested.names === null;
  return staysUnset || isWithin(requested.names, current.names ?? getInheritedModels(context))
    ? removedLimits
    : ['models', ...removedLimits];
}

/**
 * The reduced `models` list that `key` needs before a non-admin receives its secret. Undefined if its list is allowed.
 */
export function clampModels(key: Key, context: KeyPolicyContext): string[] | undefined {
  const { models, teamId } = context.actor.principal;
  const levels = teamId === key.teamId || !models.team ? [models.key] : [models.key, models.team];
  const levelModels = levels.map(({ names, unenforced }) => (unenforced.length > 0 ? [] : names));
  const callerModelLists = levelModels.filter((names) => names !== null);
  const { names } = getKeyModelGrant(key);
  if (names === null && callerModelLists.length === 0) return undefined;
  const hasTeamList = context.team !== null && getModelGrant(context.team.modelSettings).names !== null;
  const newKeyModels = hasTeamList ? null : parseModelList(context.config.default_key_generate_params.models);
  const grantableModels = callerModelLists.reduce(intersectModels, [
    ...getInheritedModels(context),
    ...(newKeyModels ?? []),
  ]);
  if (isWithin(names, grantableModels)) return undefined;
  return formatModelList(names === null ? grantableModels : intersectModels(names, grantableModels));
}
