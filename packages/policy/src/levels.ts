import type { Grants, Principal } from '@toolgate/contracts/keys';
import type { Level } from './decision.ts';

/**
 * Returns the level that denies `item`, or undefined if it is granted. Each level that sets a grant must include the
 * item, and at least one must set a grant. `isGranted` returns undefined for a level that sets none.
 */
export function findDenyingLevel<Item>(
  principal: Principal,
  item: Item,
  isGranted: (grants: Grants, item: Item) => boolean | undefined,
): Level | undefined {
  const isGrantedByKey = isGranted(principal.key, item);
  if (isGrantedByKey === false) return 'key';
  const isGrantedByTeam = principal.team ? isGranted(principal.team, item) : undefined;
  if (isGrantedByTeam === false) return 'team';
  return isGrantedByKey || isGrantedByTeam || principal.unsetMeansAll ? undefined : 'key';
}
