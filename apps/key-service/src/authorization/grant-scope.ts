import type { AccessSettings, Grants } from '@toolgate/contracts/keys';
import { ALL_SERVERS, toGrants, createReferenceResolver, type BoundAccessSettings } from '@toolgate/policy';
import { listNewlyRestrictedServers } from '../access-settings/server-names.ts';
import type { Team } from '../storage/team.ts';
import { createForbiddenError, type ManagementPrincipal } from './management-principal.ts';
import type { NamedGrant, GrantComparator } from './grant-comparator.ts';

const FIELD_LABELS: Record<NamedGrant, string> = {
  mcp_access_groups: 'MCP access groups',
  agents: 'agents',
  agent_access_groups: 'agent access groups',
  skills: 'skills',
  scopes: 'scopes',
};

/** LiteLLM lets a proxy admin set these on any key. The team's own list still applies on each request. */
const UNCHECKED_FOR_ADMINS: NamedGrant[] = ['agents', 'agent_access_groups', 'skills'];

/** The grants that a key may be given: its team's, or without a team only the servers with `allow_all_keys`. */
export class GrantScope {
  readonly grants: Grants | null;

  constructor(
    private readonly actor: ManagementPrincipal,
    private readonly team: Team | null,
    readonly comparator: GrantComparator,
  ) {
    this.grants = team && toGrants(team.access);
  }

  /** Grants in `current` stay valid. For a non-admin, the error does not reveal whether a named server exists. */
  assertGrantsAllowed(grants: Grants, current: Grants | null): void {
    const { isAdmin } = this.actor;
    if (isAdmin && !this.team) return;

    const servers = (grants.servers ?? [])
      .filter((server) => !this.comparator.covers(this.grants, server) && !this.comparator.covers(current, server))
      .filter((server) => !isAdmin || this.comparator.exists(server) || server.name === ALL_SERVERS);
    this.rejectNames(
      'MCP servers',
      'mcp_servers',
      servers.map(({ name }) => name),
    );
    for (const field of Object.keys(FIELD_LABELS) as NamedGrant[]) {
      if (isAdmin && UNCHECKED_FOR_ADMINS.includes(field)) continue;
      this.rejectNames(
        FIELD_LABELS[field],
        field,
        this.comparator.findUngrantedNames(field, grants, this.grants, current),
      );
    }
  }

  /** Without this, the error for an unknown server in a restriction would tell a non-admin which servers exist. */
  assertRestrictionsAllowed(sent: AccessSettings, before: AccessSettings, after: BoundAccessSettings): void {
    if (this.actor.isAdmin) return;
    const grants = toGrants(after);
    const outside = listNewlyRestrictedServers(sent, before)
      .map(createReferenceResolver(after))
      .filter((server) => !this.comparator.covers(this.grants, server) && !this.comparator.covers(grants, server));
    this.rejectNames(
      'MCP servers',
      'mcp_servers',
      outside.map(({ name }) => name),
    );
  }

  private rejectNames(label: string, field: string, names: string[]): void {
    if (names.length === 0) return;
    const list = `[${names.join(', ')}]`;
    throw createForbiddenError(
      this.team
        ? `Key requests ${label} not allowed by team '${this.team.id}': ${list}. A proxy admin can grant them to the team.`
        : `Key is not in a team. It may have only what every key gets, and not these ${label}: ${list}.`,
      field,
    );
  }
}
