import type { Delegation } from '@toolgate/contracts/keys';
import { escapeLike, type Transaction } from '@toolgate/database';
import type { BoundAccessSettings } from '@toolgate/policy';
import { parseAccess, parseDelegation, serializeAccess } from '../storage/stored-access.ts';

const PAGE_SIZE = 500;

/** Rewrites the keys and teams whose grants mention one of `names`, and returns how many of each changed. */
export async function rewriteGrants(
  tx: Transaction,
  names: string[],
  rewriteAccess: (access: BoundAccessSettings) => BoundAccessSettings,
  rewriteDelegatedTools: (tools: Delegation['tools']) => Delegation['tools'],
): Promise<{ keys: number; teams: number }> {
  const filters = [...new Set(names)].map((name) => ({ contains: escapeLike(JSON.stringify(name)) }));
  const rewriteAccessJson = (json: string, owner: string): string =>
    serializeAccess(rewriteAccess(parseAccess(json, owner)));
  const rewriteDelegationJson = (json: string, keyId: string): string => {
    const delegation = parseDelegation(json, keyId);
    return JSON.stringify({ ...delegation, tools: rewriteDelegatedTools(delegation.tools) });
  };
  const counts = { keys: 0, teams: 0 };

  const teams = await tx.team.findMany({
    where: { OR: filters.map((access) => ({ access })) },
    select: { id: true, access: true },
  });
  for (const team of teams) {
    const access = rewriteAccessJson(team.access, `team ${team.id}`);
    if (access === team.access) continue;
    counts.teams += (await tx.team.updateMany({ where: { id: team.id }, data: { access } })).count;
  }

  for (let lastId: string | undefined = ''; lastId !== undefined;) {
    const page: { id: string; access: string; delegation: string | null }[] = await tx.key.findMany({
      where: { id: { gt: lastId }, OR: filters.flatMap((filter) => [{ access: filter }, { delegation: filter }]) },
      select: { id: true, access: true, delegation: true },
      orderBy: { id: 'asc' },
      take: PAGE_SIZE,
    });
    const rows = page.map(({ id, access, delegation }) => ({
      id,
      access: rewriteAccessJson(access, `key ${id}`),
      delegation: delegation && rewriteDelegationJson(delegation, id),
    }));
    counts.keys += await tx.$executeRaw`
      UPDATE keys SET access = changed.access, delegation = changed.delegation
      FROM json_to_recordset(${JSON.stringify(rows)}::text::json) AS changed (id text, access text, delegation text)
      WHERE keys.id = changed.id AND (keys.access, keys.delegation) IS DISTINCT FROM (changed.access, changed.delegation)`;
    lastId = page.at(PAGE_SIZE - 1)?.id;
  }
  return counts;
}
