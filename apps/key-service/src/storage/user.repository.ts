import { ToolgateError } from '@toolgate/contracts';
import type { UserReference, UserRole, UserView } from '@toolgate/contracts/keys';
import { escapeLike, type Prisma, type Row, type Transaction } from '@toolgate/database';
import { parseJson, type JsonObject } from '@toolgate/json';
import { toUserResponse, type User } from './user.ts';

export interface UserFilter {
  ids?: string[];
  role?: UserRole;
  emailPart?: string;
  teamId?: string;
}

function fromRow({ emailKey: _emailKey, ...row }: Row.User): User {
  return { ...row, role: row.role as UserRole, metadata: parseJson(row.metadata) as JsonObject };
}

function buildWhereClause({ ids, role, emailPart, teamId }: UserFilter): Prisma.UserWhereInput {
  return {
    id: ids && { in: ids },
    role,
    emailKey: emailPart === undefined ? undefined : { contains: escapeLike(emailPart.toLowerCase()) },
    memberships: teamId === undefined ? undefined : { some: { teamId } },
  };
}

export class UserRepository {
  constructor(private readonly db: Transaction) {}

  async find(id: string): Promise<User | null> {
    const row = await this.db.user.findUnique({ where: { id } });
    return row && fromRow(row);
  }

  async findByIds(ids: string[]): Promise<User[]> {
    return (await this.db.user.findMany({ where: { id: { in: ids } } })).map(fromRow);
  }

  /** Matches by `user_id` if it is set, otherwise by `user_email`, ignoring case. */
  async findByReference({ user_id, user_email }: UserReference): Promise<User | null> {
    if (user_id) return this.find(user_id);
    if (!user_email) throw new ToolgateError('missing_parameter', 'Send user_id or user_email.', { param: 'user_id' });
    const [row, secondMatch] = await this.db.user.findMany({ where: { emailKey: user_email.toLowerCase() }, take: 2 });
    if (!secondMatch) return row ? fromRow(row) : null;
    throw new ToolgateError('invalid_request', 'Several users have this email. Send user_id.', { param: 'user_email' });
  }

  async hasEmail(email: string): Promise<boolean> {
    return (await this.db.user.count({ where: { emailKey: email.toLowerCase() } })) > 0;
  }

  async require(reference: UserReference): Promise<User> {
    const user = await this.findByReference(reference);
    if (user) return user;
    throw new ToolgateError('not_found', `User not found: ${reference.user_id ?? reference.user_email}`, {
      param: 'user_id',
    });
  }

  async listViews(filter: UserFilter, offset: number, size: number): Promise<UserView[]> {
    const rows = await this.db.user.findMany({
      where: buildWhereClause(filter),
      include: { memberships: { select: { teamId: true }, orderBy: { teamId: 'asc' } } },
      orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
      skip: offset,
      take: size,
    });
    return rows.map(({ memberships, ...row }) =>
      toUserResponse(
        fromRow(row),
        memberships.map(({ teamId }) => teamId),
      ),
    );
  }

  async getView({ id }: User): Promise<UserView> {
    const [view] = await this.listViews({ ids: [id] }, 0, 1);
    return view as UserView;
  }

  count(filter: UserFilter): Promise<number> {
    return this.db.user.count({ where: buildWhereClause(filter) });
  }

  async save(user: User): Promise<void> {
    const row = { ...user, emailKey: user.email?.toLowerCase() ?? null, metadata: JSON.stringify(user.metadata) };
    await this.db.user.upsert({ where: { id: user.id }, create: row, update: row });
  }

  async delete(id: string): Promise<void> {
    await this.db.user.deleteMany({ where: { id } });
  }
}
