import { ToolgateError } from '@toolgate/contracts';
import type { Principal, TeamRole } from '@toolgate/contracts/keys';
import { canReadAll, isProxyAdmin, splitByTeam } from '@toolgate/policy';
import type { Key } from '../storage/key.ts';
import type { Repositories } from '../storage/transaction.manager.ts';
import type { Team } from '../storage/team.ts';

export function createForbiddenError(message: string, param?: string): ToolgateError {
  return new ToolgateError('forbidden', message, { param });
}

function isStandaloneKey({ userId, teamId, parentId, delegation, allowedRoutes }: Key): boolean {
  return [userId, teamId, parentId, delegation].every((id) => id === null) && allowedRoutes.length === 0;
}

/** The level at which a caller may change a key. `owner` may only narrow it. */
export type KeyPermissionLevel = 'proxy_admin' | 'team_admin' | 'owner';

/** A caller of the management routes, with its team roles and its permissions on keys and teams. */
export class ManagementPrincipal {
  constructor(
    readonly principal: Principal,
    readonly teamRoles: ReadonlyMap<string | null, TeamRole>,
    /** Set when the caller has no role, unless its secret is in a grace period. */
    private readonly ownKey: Key | null = null,
  ) {}

  static async load(principal: Principal, { keys, teams }: Repositories): Promise<ManagementPrincipal> {
    const { id, role, userId } = principal;
    if (role === null) return new ManagementPrincipal(principal, new Map(), await keys.find({ token: id }));
    return new ManagementPrincipal(principal, userId === null ? new Map() : await teams.listRoles(userId));
  }

  /** Null for a key with no role, which has no permissions on the other records of its user. */
  get userId(): string | null {
    return this.principal.role === null ? null : this.principal.userId;
  }

  get isAdmin(): boolean {
    return isProxyAdmin(this);
  }

  get canReadAll(): boolean {
    return canReadAll(this);
  }

  canAdministerTeam(teamId: string | null): boolean {
    return this.isAdmin || (this.principal.role === 'internal_user' && this.teamRoles.get(teamId) === 'admin');
  }

  /** For a signed-in user with several teams, returns the actor with only the grants of `teamId`. */
  selectTeam(teamId: string | null): ManagementPrincipal {
    const member = splitByTeam(this.principal).find((teamPrincipal) => teamPrincipal.teamId === teamId);
    return member ? new ManagementPrincipal(member, this.teamRoles) : this;
  }

  isCallingKey(key: Key): boolean {
    return key.token === this.principal.id;
  }

  ownsKey(key: Key): boolean {
    return this.userId !== null && key.userId === this.userId;
  }

  canReadKey(key: Key): boolean {
    const isItself = this.isCallingKey(key) || key.previousToken === this.principal.id;
    return this.canReadAll || isItself || this.ownsKey(key) || this.teamRoles.has(key.teamId);
  }

  getPermissionLevel(key: Key): KeyPermissionLevel | undefined {
    const { role } = this.principal;
    if (this.isAdmin) return 'proxy_admin';
    if (this.canAdministerTeam(key.teamId)) return 'team_admin';
    if (role === 'internal_user' && this.ownsKey(key)) return 'owner';
    const managesItself = role === null && key.allowedRoutes.length === 0 && key.delegation === null;
    return managesItself && this.isCallingKey(key) ? 'owner' : undefined;
  }

  requirePermissionLevel(key: Key): KeyPermissionLevel {
    const permissionLevel = this.getPermissionLevel(key);
    if (permissionLevel) return permissionLevel;
    throw createForbiddenError(
      "You may not change this key. Its owner, its team's admins and proxy admins may.",
      'key',
    );
  }

  assertCanCreateKey(teamId: string | null, team: Team | null): void {
    if (this.isAdmin) return;
    if (this.principal.role !== 'internal_user' && !(this.ownKey && isStandaloneKey(this.ownKey))) {
      throw createForbiddenError(
        `Only proxy admin can be used to generate keys. /key/generate also accepts role internal_user, or an admin-created key with no user_id and team_id; this key has role ${this.principal.role ?? 'none'}. Use /key/child instead.`,
      );
    }
    if (this.principal.signedIn) {
      const own = splitByTeam(this.principal).map((teamPrincipal) => teamPrincipal.teamId);
      if (own.includes(teamId)) return;
      const message = own.includes(null) ? 'You are in no team.' : `Choose one of your teams: ${own.join(', ')}.`;
      throw createForbiddenError(message, 'team_id');
    }
    if (teamId === null || this.canAdministerTeam(teamId)) return;
    if (this.teamRoles.has(teamId) && team?.memberPermissions.includes('/key/generate')) return;
    throw createForbiddenError(`You may not create keys for team '${teamId}'. Ask one of its admins.`, 'team_id');
  }
}
