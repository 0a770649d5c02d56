import { ToolgateError } from '@toolgate/contracts';
import type { TeamRole, TeamView } from '@toolgate/contracts/keys';
import type { Row, Transaction } from '@toolgate/database';
import { parseJson, type JsonObject } from '@toolgate/json';
import { toTeamResponse, type Team } from './team.ts';
import { parseAccess, serializeAccess } from './stored-access.ts';

function fromRow(row: Row.Team): Team {
  return {
    ...row,
    access: parseAccess(row.access, `team ${row.id}`),
    metadata: parseJson(row.metadata) as JsonObject,
    modelSettings: parseJson(row.modelSettings) as JsonObject,
  };
}

function toRow(team: Team): Row.Team {
  return {
    ...team,
    access: serializeAccess(team.access),
    metadata: JSON.stringify(team.metadata),
    modelSettings: JSON.stringify(team.modelSettings),
  };
}

export class TeamRepository {
  constructor(private readonly db: Transaction) {}

  async find(id: string | null): Promise<Team | null> {
    const row = id === null ? null : await this.db.team.findUnique({ where: { id } });
    return row && fromRow(row);
  }

  async findByIds(ids: string[]): Promise<Team[]> {
    return (await this.db.team.findMany({ where: { id: { in: ids } } })).map(fromRow);
  }

  async require(id: string): Promise<Team> {
    const team = await this.find(id);
    if (team) return team;
    throw new ToolgateError('not_found', `Team not found: ${id}. Create it with /team/new.`, { param: 'team_id' });
  }

  async listViews({ id, userId }: { id?: string; userId?: string }): Promise<TeamView[]> {
    const rows = await this.db.team.findMany({
      where: { id, members: userId === undefined ? undefined : { some: { userId } } },
      include: { members: { include: { user: { select: { email: true } } }, orderBy: { userId: 'asc' } } },
      orderBy: [{ alias: 'asc' }, { id: 'asc' }],
    });
    return rows.map(({ members, ...row }) =>
      toTeamResponse(
        fromRow(row),
        members.map(({ userId, user, role }) => ({ user_id: userId, user_email: user.email, role: role as TeamRole })),
      ),
    );
  }

  async getView({ id }: Team): Promise<TeamView> {
    const [view] = await this.listViews({ id });
    return view as TeamView;
  }

  async save(team: Team): Promise<void> {
    const row = toRow(team);
    await this.db.team.upsert({ where: { id: team.id }, create: row, update: row });
  }

  async delete(id: string): Promise<void> {
    await this.db.team.deleteMany({ where: { id } });
  }

  /** The user's role in each of their teams. */
  async listRoles(userId: string): Promise<Map<string, TeamRole>> {
    const rows = await this.db.membership.findMany({ where: { userId }, orderBy: { teamId: 'asc' } });
    return new Map(rows.map(({ teamId, role }) => [teamId, role as TeamRole]));
  }

  async setMember(teamId: string, userId: string, role: TeamRole): Promise<void> {
    const where = { teamId_userId: { teamId, userId } };
    await this.db.membership.upsert({ where, create: { teamId, userId, role }, update: { role } });
  }

  async listMemberships(userId: string): Promise<{ team: Team; claimed: boolean }[]> {
    const rows = await this.db.membership.findMany({
      where: { userId },
      include: { team: true },
      orderBy: { teamId: 'asc' },
    });
    return rows.map(({ team, claimed }) => ({ team: fromRow(team), claimed }));
  }

  /** Returns those of `ids` that identify an existing team. */
  async filterExistingIds(ids: string[]): Promise<string[]> {
    const rows =
      ids.length > 0 ? await this.db.team.findMany({ where: { id: { in: ids } }, select: { id: true } }) : [];
    return rows.map(({ id }) => id);
  }

  async addClaimedMember(teamId: string, userId: string): Promise<void> {
    await this.db.membership.createMany({ data: { teamId, userId, role: 'user', claimed: true } });
  }

  async removeMember(teamId: string, userId: string): Promise<void> {
    await this.db.membership.deleteMany({ where: { teamId, userId } });
  }

  async removeAllMembers(teamId: string): Promise<void> {
    await this.db.membership.deleteMany({ where: { teamId } });
  }
}
