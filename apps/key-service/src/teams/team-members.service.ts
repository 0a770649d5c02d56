import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { NewMember, TeamRole, TeamView, UserReference } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { createForbiddenError, ManagementPrincipal } from '../authorization/management-principal.ts';
import { TransactionManager, type UnitOfWork, type Repositories } from '../storage/transaction.manager.ts';
import { createUser } from '../storage/user-changes.ts';
import { createDefaultUser, type User } from '../storage/user.ts';
import { createMemberChange, type Team } from '../storage/team.ts';

export function requireAdministeredTeam(
  { teams }: Repositories,
  actor: ManagementPrincipal,
  teamId: string,
): Promise<Team> {
  if (actor.canAdministerTeam(teamId)) return teams.require(teamId);
  throw createForbiddenError("Only a team's admins and proxy admins may change it.", 'team_id');
}

export async function addMembers(unitOfWork: UnitOfWork, team: Team, members: NewMember[]): Promise<void> {
  for (const member of members) {
    const user =
      (await unitOfWork.users.findByReference(member)) ??
      (await createUser(unitOfWork, {
        ...createDefaultUser(member.user_id ?? randomUUID()),
        email: member.user_email ?? null,
      }));
    if ((await unitOfWork.teams.listRoles(user.id)).has(team.id)) {
      const message = `User ${user.id} is already in the team. Change a role with /team/member_update.`;
      throw new ToolgateError('conflict', message, { param: 'member' });
    }
    await unitOfWork.teams.setMember(team.id, user.id, member.role);
    unitOfWork.recordChange(createMemberChange('member_add', team.id, user.id, { role: member.role }));
  }
}

async function requireMember({ users, teams }: Repositories, team: Team, reference: UserReference): Promise<User> {
  const user = await users.findByReference(reference);
  if (user && (await teams.listRoles(user.id)).has(team.id)) return user;
  throw new ToolgateError('invalid_request', 'User not found in team.', { param: 'user_id' });
}

@Injectable()
export class TeamMembersService {
  constructor(private readonly transactions: TransactionManager) {}

  add(caller: Caller, teamId: string, members: NewMember[]): Promise<TeamView> {
    return this.changeMembers(caller, teamId, (unitOfWork, team) => addMembers(unitOfWork, team, members));
  }

  setRole(caller: Caller, teamId: string, reference: UserReference, role: TeamRole): Promise<TeamView> {
    return this.changeMembers(caller, teamId, async (unitOfWork, team) => {
      const user = await requireMember(unitOfWork, team, reference);
      await unitOfWork.teams.setMember(teamId, user.id, role);
      unitOfWork.recordChange(createMemberChange('member_update', teamId, user.id, { role }));
    });
  }

  remove(caller: Caller, teamId: string, reference: UserReference): Promise<TeamView> {
    return this.changeMembers(caller, teamId, async (unitOfWork, team) => {
      const user = await requireMember(unitOfWork, team, reference);
      await unitOfWork.teams.removeMember(teamId, user.id);
      const deletedKeys = await unitOfWork.keys.deleteOwnedBy({ teamId, userId: user.id });
      unitOfWork.recordChange(createMemberChange('member_delete', teamId, user.id, { deleted_keys: deletedKeys }));
    });
  }

  private changeMembers(
    caller: Caller,
    teamId: string,
    work: (unitOfWork: UnitOfWork, team: Team) => Promise<void>,
  ): Promise<TeamView> {
    return this.transactions.commit(caller, async (unitOfWork) => {
      const team = await requireAdministeredTeam(
        unitOfWork,
        await ManagementPrincipal.load(caller.principal, unitOfWork),
        teamId,
      );
      await work(unitOfWork, team);
      return unitOfWork.teams.getView(team);
    });
  }
}
