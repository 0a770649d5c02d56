import type { Principal } from '@toolgate/contracts/keys';
import { splitByTeam } from './teams.ts';

/** LiteLLM's value for an empty model list, since `[]` means "unset" there. */
const NO_MODELS = 'no-default-models';

/** Parses a `models` setting. Returns null if it is unset. */
export function parseModelList(listed: readonly string[] | undefined): string[] | null {
  if (!listed?.length || listed.includes('all-team-models')) return null;
  return listed.filter((name) => name !== NO_MODELS).map((name) => (name === 'all-proxy-models' ? '*' : name));
}

/** The `models` setting that grants these names and no others. */
export function formatModelList(names: string[]): string[] {
  return names.length > 0 ? names : [NO_MODELS];
}

/** An entry matches itself. One that ends in `*` also matches every name or pattern that starts with its prefix. */
export function matchesModel(list: readonly string[], model: string): boolean {
  const stem = model.endsWith('*') ? model.slice(0, -1) : model;
  return list.some((entry) => (entry.endsWith('*') ? stem.startsWith(entry.slice(0, -1)) : entry === model));
}

/**
 * Prefix patterns are either disjoint or nested, so the intersection is the entries of each list that the other
 * matches.
 */
export function intersectModels(a: string[], b: string[]): string[] {
  return [...new Set([...a.filter((name) => matchesModel(b, name)), ...b.filter((name) => matchesModel(a, name))])];
}

function findLimitInTeam({ models: { key, team } }: Principal): string | undefined {
  if (key.unenforced[0]) return `the key's ${key.unenforced[0]}`;
  return team?.unenforced[0] && `its team's ${team.unenforced[0]}`;
}

/** Describes a setting, such as a budget, that Toolgate cannot enforce and that therefore denies every model. */
export function findUnenforcedModelLimit(principal: Principal): string | undefined {
  return splitByTeam(principal).every(findLimitInTeam) ? findLimitInTeam(principal) : undefined;
}

/** Each level that sets `models` must include `model`. `defaults` applies when neither the key nor the team sets it. */
export function grantsModel(principal: Principal, model: string, defaults: readonly string[]): boolean {
  return splitByTeam(principal).some((inTeam) => {
    if (findLimitInTeam(inTeam)) return false;
    const lists = [inTeam.models.key.names, inTeam.models.team?.names].filter((list) => Array.isArray(list));
    if (lists.length === 0) return inTeam.unsetMeansAll || matchesModel(defaults, model);
    return lists.every((list) => matchesModel(list, model));
  });
}
