import type { Principal } from '@toolgate/contracts/keys';

/**
 * Identifies the callers whose search results this principal's calls may influence: its team, or else its root key.
 * A person in several teams uses the root key's scope, so that no query passes from one team to another.
 */
export function getLearningScope({ teamId, otherTeams, rootId }: Principal): string {
  return teamId === null || otherTeams?.length ? `root:${rootId}` : `team:${teamId}`;
}
