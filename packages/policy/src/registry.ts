import type { Grants, Principal } from '@toolgate/contracts/keys';
import { ALLOWED, deny, type Decision, type Requester, type Rule } from './decision.ts';
import { toCachedSet } from './memoize.ts';

/** The attributes of an agent or skill that access decisions use. */
export interface ItemPolicyAttributes {
  id: string;
  name: string;
  accessGroups?: readonly string[];
  /** One of the `owners` of the principal that created it. */
  owner?: string | null;
  /** False when a non-admin chose `name`, which could otherwise capture the grants meant for another item. */
  isGrantableByName?: boolean;
}

/** An item passes when its id or name is in `names`, one of its groups is in `groups`, or its owner is in `owners`. */
interface Clause {
  rule: Rule;
  names: readonly string[];
  groups: readonly string[];
  owners: readonly string[];
}

/** An item must pass every clause, so an empty filter allows every item. It translates directly to a database query. */
export type ItemFilter = Clause[];

const EMPTY_CLAUSE = { names: [], groups: [], owners: [] };

function listTeamGrants({ team, otherTeams = [] }: Principal): (Grants | null)[] {
  return [team, ...otherTeams.map(({ grants }) => grants)];
}

function mergeClauses(a: Clause, b: Clause): Clause {
  return { ...a, names: [...a.names, ...b.names], groups: [...a.groups, ...b.groups] };
}

/** An item passes if it would in any one of `teams`. */
function createItemFilter(
  principal: Principal,
  teams: (Grants | null)[],
  kind: 'agents' | 'skills',
  owners: readonly string[],
): ItemFilter {
  const createClauses = (level: 'key' | 'team', grants: Grants | null): Clause[] => {
    const names = grants?.[kind];
    const groups = kind === 'agents' ? grants?.agentGroups : null;
    return names || groups ? [{ rule: `${level}.${kind}`, names: names ?? [], groups: groups ?? [], owners }] : [];
  };
  const filter = createClauses('key', principal.key);
  const caps = teams.flatMap((team) => createClauses('team', team));
  const isUncapped = caps.length < teams.length && (filter.length > 0 || principal.unsetMeansAll);
  if (caps.length > 0 && !isUncapped) filter.push(caps.reduce(mergeClauses));
  if (filter.length === 0 && !principal.unsetMeansAll) filter.push({ ...EMPTY_CLAUSE, rule: `key.${kind}`, owners });
  if (principal.delegation) filter.push({ ...EMPTY_CLAUSE, rule: 'key.tools', names: principal.delegation[kind] });
  return filter;
}

/** An agent can have any side effect, so a read-only key or team is denied all agents. */
export function createAgentFilter({ principal }: Pick<Requester, 'principal'>): ItemFilter {
  if (principal.key.readOnly) return [{ ...EMPTY_CLAUSE, rule: 'key.read_only' }];
  const teams = listTeamGrants(principal).filter((team) => !team?.readOnly);
  return teams.length > 0
    ? createItemFilter(principal, teams, 'agents', [])
    : [{ ...EMPTY_CLAUSE, rule: 'team.read_only' }];
}

export function createSkillFilter({ principal }: Pick<Requester, 'principal'>): ItemFilter {
  return createItemFilter(principal, listTeamGrants(principal), 'skills', principal.owners);
}

function matchesClause(
  { rule, names, groups, owners }: Clause,
  { id, name, accessGroups = [], owner, isGrantableByName = true }: ItemPolicyAttributes,
): boolean {
  return (
    toCachedSet(names).has(id) ||
    // A child key's list grants nothing: it only narrows what its root key may use.
    ((isGrantableByName || rule === 'key.tools') && toCachedSet(names).has(name)) ||
    accessGroups.some((group) => groups.includes(group)) ||
    (typeof owner === 'string' && owners.includes(owner))
  );
}

export function decideAgent(requester: Pick<Requester, 'principal'>, agent: ItemPolicyAttributes): Decision {
  const failed = createAgentFilter(requester).find((clause) => !matchesClause(clause, agent));
  return failed ? deny(failed.rule, 'forbidden', formatAgentDeniedMessage(agent.name)) : ALLOWED;
}

export function decideSkill(requester: Pick<Requester, 'principal'>, skill: ItemPolicyAttributes): Decision {
  const failed = createSkillFilter(requester).find((clause) => !matchesClause(clause, skill));
  return failed ? deny(failed.rule, 'not_found', `Skill not found: ${skill.name}`) : ALLOWED;
}

export function formatAgentDeniedMessage(agent: string): string {
  return `Agent '${agent}' is not allowed for your key/team. Ask a proxy admin for access.`;
}
