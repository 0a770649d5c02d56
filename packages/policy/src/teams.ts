import type { Principal } from '@toolgate/contracts/keys';
import { isAddressAllowed } from './addresses.ts';
import { memoize } from './memoize.ts';

/** Splits a signed-in user with several teams into one principal per team. Access is the union of theirs. */
export const splitByTeam = memoize(({ otherTeams = [], ...first }: Principal): Principal[] => [
  first,
  ...otherTeams.map(({ id, grants, models }) => ({
    ...first,
    teamId: id,
    team: grants,
    models: { ...first.models, team: models },
  })),
]);

/** Removes the teams whose `allowed_ips` deny `address`, unless all of them do. */
export function filterTeamsByAddress(principal: Principal, address: string): Principal {
  if (!principal.otherTeams) return principal;
  const all = splitByTeam(principal);
  const [first, ...rest] = all.filter(({ team }) => isAddressAllowed(team?.allowedIps, address));
  if (!first || rest.length === all.length - 1) return principal;
  return {
    ...first,
    otherTeams: principal.otherTeams.filter(({ id }) => rest.some(({ teamId }) => teamId === id)),
    accessId: JSON.stringify([principal.accessId, [first, ...rest].map((kept) => all.indexOf(kept))]),
  };
}
