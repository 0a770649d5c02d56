import type { Config } from '@toolgate/config';
import type { Limit, Principal } from '@toolgate/contracts/keys';
import { getSignedInAccess } from '../access-settings/key-defaults.ts';
import { listLimits } from '../authorization/principal.ts';
import { getLimitField, isAtLeastAsStrict } from '../authorization/key-constraints.ts';
import { createForbiddenError } from '../authorization/management-principal.ts';
import type { Key, LimitSource } from '../storage/key.ts';
import type { Repositories } from '../storage/transaction.manager.ts';
import { tags } from '../storage/tags.ts';

/** Each source can cost a counter update on every request. */
const MAX_SOURCE_COUNT = 16;

async function loadLimits({ keys, teams }: Repositories, config: Config, source: LimitSource): Promise<Limit[]> {
  const { kind, id } = source;
  if (kind === 'signed_in')
    return config.toolgate.sso ? listLimits('key', id, getSignedInAccess(config)) : source.limits;
  const record = await (kind === 'key' ? keys.find({ id }) : teams.find(id));
  return record ? listLimits(kind, id, record.access) : source.limits;
}

async function refreshSources(
  repositories: Repositories,
  config: Config,
  sources: LimitSource[],
): Promise<LimitSource[]> {
  const refreshed: LimitSource[] = [];
  for (const source of sources) refreshed.push({ ...source, limits: await loadLimits(repositories, config, source) });
  return refreshed;
}

function getEffectiveLimits({ limits, exemptFields }: LimitSource): Limit[] {
  return limits.filter((limit) => !exemptFields.includes(getLimitField(limit)));
}

/** Above `MAX_SOURCE_COUNT`, drops the sources whose limits an older source already imposes. */
function pruneSources(sources: LimitSource[]): LimitSource[] {
  if (sources.length <= MAX_SOURCE_COUNT) return sources;
  const required = sources.filter((source, index) => {
    const olderLimits = sources.slice(0, index).flatMap(getEffectiveLimits);
    const isImplied = getEffectiveLimits(source).every((limit) =>
      olderLimits.some((older) => isAtLeastAsStrict(older, limit)),
    );
    return index === 0 || !isImplied;
  });
  if (required.length <= MAX_SOURCE_COUNT) return required;
  throw createForbiddenError(
    `A key can share the limits of at most ${MAX_SOURCE_COUNT} keys and teams. Use an older key of this chain.`,
  );
}

/** The current limits of the sources of `key`, except its own team, and the change tags that invalidate them. */
export async function loadSharedLimits(
  repositories: Repositories,
  config: Config,
  key: Key,
): Promise<{ limits: Limit[]; tags: string[] }> {
  const stored = (key.lineage?.sources ?? []).filter(({ kind, id }) => kind !== 'team' || id !== key.teamId);
  return {
    limits: (await refreshSources(repositories, config, stored)).flatMap(getEffectiveLimits),
    tags: stored.map(({ kind, id }) => (kind === 'team' ? tags.team(id) : tags.key(id))),
  };
}

/** Lists the sources that `key` has once the non-admin `caller` receives its secret. */
export async function mergeCallerSources(
  repositories: Repositories,
  config: Config,
  caller: Principal,
  key: Key,
): Promise<LimitSource[]> {
  const createSource = (kind: LimitSource['kind'], id: string): LimitSource => ({
    kind,
    id,
    limits: [],
    exemptFields: [],
  });
  const sources = [...(key.lineage?.sources ?? [])];
  if (caller.signedIn) {
    sources.push(createSource('signed_in', caller.id));
  } else {
    const callingKey = await repositories.keys.findBySecret(caller.id);
    if (!callingKey) throw createForbiddenError('The calling key no longer exists.');
    sources.push(...(callingKey.lineage?.sources ?? []), createSource('key', callingKey.id));
  }
  if (caller.teamId !== null && caller.teamId !== key.teamId) sources.push(createSource('team', caller.teamId));
  const distinct = new Map(sources.map((source) => [`${source.kind}:${source.id}`, source]));
  distinct.delete(`key:${key.id}`);
  return pruneSources(await refreshSources(repositories, config, [...distinct.values()]));
}

/** A limit that a proxy admin raises or clears is no longer shared, since the change would otherwise have no effect. */
export function exemptRaisedLimits(before: Key, after: Key): Key {
  if (!after.lineage) return after;
  const limits = listLimits('key', after.id, after.access);
  const raisedFields = listLimits('key', before.id, before.access)
    .filter((previous) => !limits.some((limit) => isAtLeastAsStrict(limit, previous)))
    .map(getLimitField);
  const sources = after.lineage.sources.map((source) => ({
    ...source,
    exemptFields: [...new Set([...source.exemptFields, ...raisedFields])],
  }));
  return { ...after, lineage: { ...after.lineage, sources } };
}
