import { compileInclusionTest, isToolGlob, type ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { Grants, ServerReference } from '@toolgate/contracts/keys';
import {
  ALL_SERVERS,
  findServer,
  grantsServer,
  NO_SERVERS,
  permitsTool,
  deniesAllServers,
  restrictsServer,
} from '@toolgate/policy';

/** Maps each request field that grants a list of names, other than servers, to its property in `Grants`. */
const NAMED_GRANTS = {
  mcp_access_groups: 'accessGroups',
  agents: 'agents',
  agent_access_groups: 'agentGroups',
  skills: 'skills',
  scopes: 'scopes',
} as const;
export type NamedGrant = keyof typeof NAMED_GRANTS;

/** Fields that are inherited together: a key that sets one of them inherits none of them from its team. */
const INHERITED_TOGETHER = {
  mcp_servers: ['servers', 'accessGroups'],
  agents: ['agents', 'agentGroups'],
  skills: ['skills'],
  scopes: ['scopes'],
} as const;

function listToolPermissions({ toolPermissions }: Grants, server: ServerPolicyAttributes): string[][] {
  return toolPermissions.filter((entry) => restrictsServer(entry.server, server)).map(({ tools }) => tools);
}

/** Compares grants over the existing servers and over granted names that match no server yet. */
export class GrantComparator {
  private readonly byId: Map<string | null, ServerPolicyAttributes>;

  constructor(private readonly servers: readonly ServerPolicyAttributes[]) {
    this.byId = new Map(servers.map((server) => [server.id, server]));
  }

  exists({ id }: ServerReference): boolean {
    return this.byId.has(id);
  }

  /** Whether `grants` includes the server, or the server has `allow_all_keys`. */
  covers(grants: Grants | null, reference: ServerReference): boolean {
    return reference.name === NO_SERVERS || this.coversServer(grants, this.getServerAttributes(reference));
  }

  /** The names in `field` of `requested` that none of `grantLevels` includes. */
  findUngrantedNames(field: NamedGrant, requested: Grants, ...grantLevels: (Grants | null)[]): string[] {
    const list = NAMED_GRANTS[field];
    const hasAllServers = grantLevels.some((grants) => this.covers(grants, { name: ALL_SERVERS, id: null }));
    if (list === 'accessGroups' && hasAllServers) return [];
    const current = new Set(grantLevels.flatMap((grants) => grants?.[list] ?? []));
    return (requested[list] ?? []).filter((name) => !current.has(name));
  }

  /**
   * Whether `after` allows a tool that `before` denied, on a server that `after` can access and `exempt` does not
   * cover.
   */
  widensToolPermissions(
    before: Grants,
    after: Grants,
    team: Grants | null,
    exempt?: { grants: Grants | null },
  ): boolean {
    const effectiveGrants = inheritTeamGrants(after, team);
    const candidates = new Set([
      ...this.servers,
      ...(effectiveGrants.servers ?? []).map((each) => this.getServerAttributes(each)),
    ]);
    return [...candidates].some((server) => {
      const previousLists = listToolPermissions(before, server);
      if (previousLists.length === 0) return false;
      if (!this.coversServer(effectiveGrants, server) || (exempt && this.coversServer(exempt.grants, server)))
        return false;
      const lists = listToolPermissions(after, server);
      const isExcluded = (pattern: string): boolean => !isToolGlob(pattern) && !permitsTool(after, server, pattern);
      return !previousLists.every((previous) => {
        const isIncluded = compileInclusionTest(previous);
        return lists.some((list) => list.every((pattern) => isIncluded(pattern) || isExcluded(pattern)));
      });
    });
  }

  /** The fields in which `after` grants more than `before`, now or after a later change to `team`. */
  findWidenedFields(before: Grants, after: Grants, team: Grants | null): string[] {
    const current = inheritTeamGrants(before, team);
    const unset = Object.entries(INHERITED_TOGETHER)
      .filter(
        ([, lists]) =>
          team && lists.every((list) => after[list] === null) && lists.some((list) => before[list] !== null),
      )
      .map(([field]) => field);
    const namedGrantFields = (Object.keys(NAMED_GRANTS) as NamedGrant[]).filter(
      (field) => this.findUngrantedNames(field, after, current).length > 0,
    );
    const gainsServers =
      !deniesAllServers(after) &&
      (deniesAllServers(before) || after.servers?.some((each) => !this.covers(current, each)));
    // Team grants and access groups can change, so a key that depends on either may later access any server.
    const mayAccessAnyServer = (team !== null && after.servers === null) || Boolean(after.accessGroups?.length);
    const widestGrants = mayAccessAnyServer ? { ...after, servers: [{ name: ALL_SERVERS, id: null }] } : after;
    return [
      ...unset,
      ...namedGrantFields,
      ...(gainsServers ? ['mcp_servers'] : []),
      ...(this.widensToolPermissions(before, widestGrants, team) ? ['mcp_tool_permissions'] : []),
    ];
  }

  private coversServer(grants: Grants | null, server: ServerPolicyAttributes): boolean {
    return server.allow_all_keys || (grants !== null && grantsServer(grants, server) === true);
  }

  private getServerAttributes({ id, name }: ServerReference): ServerPolicyAttributes {
    const pendingId = id ?? name;
    return (
      this.byId.get(id) ??
      (id === null ? findServer(this.servers, name) : undefined) ??
      ({
        id: pendingId,
        name: pendingId,
        access_groups: [] as string[],
        allow_all_keys: false,
      } as ServerPolicyAttributes)
    );
  }
}

/** Returns `key` with each unset group of grants replaced by that of `team`. */
function inheritTeamGrants(key: Grants, team: Grants | null): Grants {
  const inheritedEntries = Object.values(INHERITED_TOGETHER)
    .filter((lists) => lists.every((list) => key[list] === null))
    .flatMap((lists) => lists.map((list) => [list, team?.[list] ?? null]));
  return { ...key, ...(Object.fromEntries(inheritedEntries) as Partial<Grants>) };
}

/** Returns `key` without the grants that `team` also sets, since the team caps those on each request. */
export function omitTeamCappedGrants(team: Grants | null, key: Grants): Grants {
  const capped = Object.values(INHERITED_TOGETHER)
    .filter((lists) => team && lists.some((list) => team[list] !== null))
    .flatMap((lists) => lists.map((list) => [list, null]));
  return { ...key, ...(Object.fromEntries(capped) as Partial<Grants>) };
}
