import { escapeLike, type Prisma, type Row, type Transaction } from '@toolgate/database';
import { parseJson, type JsonObject } from '@toolgate/json';
import type { Key } from './key.ts';
import { parseAccess, parseDelegation, parseLineage, serializeAccess } from './stored-access.ts';

const SORT_COLUMNS = {
  created_at: 'createdAt',
  updated_at: 'updatedAt',
  expires: 'expires',
  key_alias: 'alias',
  token: 'token',
} as const;

export interface KeyFilter {
  userId?: string;
  teamId?: string;
  alias?: string;
  aliasPart?: string;
  token?: string;
  /** Selects the child keys of this root key. If unset, child keys are excluded. */
  rootId?: string;
  /** Keeps only the keys that match one of these. */
  visibleTo?: { token: string; userId: string | null; teamIds: string[] };
}

export interface KeyPage {
  offset: number;
  size: number;
  sortBy: keyof typeof SORT_COLUMNS;
  order: 'asc' | 'desc';
}

const DEFAULT_PAGE: KeyPage = { offset: 0, size: 1_000, sortBy: 'created_at', order: 'desc' };

function fromRow(row: Row.Key): Key {
  return {
    ...row,
    access: parseAccess(row.access, `key ${row.id}`),
    metadata: parseJson(row.metadata) as JsonObject,
    modelSettings: parseJson(row.modelSettings) as JsonObject,
    delegation: row.delegation === null ? null : parseDelegation(row.delegation, row.id),
    lineage: row.lineage === null ? null : parseLineage(row.lineage, row.id),
  };
}

function toRow(key: Key): Row.Key {
  return {
    ...key,
    access: serializeAccess(key.access),
    metadata: JSON.stringify(key.metadata),
    modelSettings: JSON.stringify(key.modelSettings),
    delegation: key.delegation && JSON.stringify(key.delegation),
    lineage: key.lineage && JSON.stringify(key.lineage),
  };
}

function buildWhereClause({ aliasPart, rootId, visibleTo, ...equalityFilter }: KeyFilter): Prisma.KeyWhereInput {
  const conditions: Prisma.KeyWhereInput[] = [{ ...equalityFilter, rootId: rootId ?? null }];
  if (aliasPart) conditions.push({ alias: { contains: escapeLike(aliasPart), mode: 'insensitive' } });
  if (visibleTo) {
    const { token, userId, teamIds } = visibleTo;
    conditions.push({ OR: [{ token }, ...(userId === null ? [] : [{ userId }]), { teamId: { in: teamIds } }] });
  }
  return { AND: conditions };
}

/** Returns the key of `keyChain` whose grants apply: the first that is not a child key. */
export function findRootKey(keyChain: Key[]): Key | undefined {
  return keyChain.find(({ delegation }) => delegation === null);
}

export class KeyRepository {
  constructor(private readonly db: Transaction) {}

  async find(
    where: { id: string } | { token: string } | { alias: string } | { previousToken: string },
  ): Promise<Key | null> {
    const row = await this.db.key.findUnique({ where });
    return row && fromRow(row);
  }

  async findByColumn(column: 'token' | 'alias', values: string[]): Promise<Key[]> {
    return (await this.db.key.findMany({ where: { [column]: { in: values } } })).map(fromRow);
  }

  /** Matches `token` against the current hash, or against the previous hash during its grace period. */
  async findBySecret(token: string): Promise<Key | null> {
    const key = (await this.find({ token })) ?? (await this.find({ previousToken: token }));
    return key?.token === token || Number(key?.previousExpires) > Date.now() ? key : null;
  }

  /** Returns `key` followed by its ancestors, nearest first. */
  async listKeyChain(key: Key): Promise<Key[]> {
    const parent = key.parentId === null ? null : await this.find({ id: key.parentId });
    return parent ? [key, ...(await this.listKeyChain(parent))] : [key];
  }

  async list(filter: KeyFilter, { offset, size, sortBy, order }: KeyPage = DEFAULT_PAGE): Promise<Key[]> {
    const rows = await this.db.key.findMany({
      where: buildWhereClause(filter),
      orderBy: [{ [SORT_COLUMNS[sortBy]]: order }, { id: order }],
      skip: offset,
      take: size,
    });
    return rows.map(fromRow);
  }

  async listUnblocked(owner: { teamId: string; userId: string }): Promise<Key[]> {
    return (await this.db.key.findMany({ where: { ...owner, blocked: false } })).map(fromRow);
  }

  async count(filter: KeyFilter): Promise<number> {
    if (Object.values(filter).some((value) => value !== undefined))
      return this.db.key.count({ where: buildWhereClause(filter) });
    return (await this.db.keyTotal.findFirst())?.keys ?? 0;
  }

  countLiveChildren(rootId: string): Promise<number> {
    return this.db.key.count({ where: { rootId, expires: { gt: new Date() } } });
  }

  async insert(...keys: Key[]): Promise<void> {
    await this.db.key.createMany({ data: keys.map(toRow) });
    const counted = keys.filter(({ rootId }) => rootId === null).length;
    if (counted > 0) await this.addToTotal(counted);
  }

  async save(key: Key): Promise<void> {
    await this.db.key.updateMany({ where: { id: key.id }, data: toRow(key) });
  }

  /** The foreign key cascades the deletion to child keys. */
  async delete({ id, rootId }: Key): Promise<void> {
    await (rootId === null ? this.deleteCounted({ id }) : this.db.key.deleteMany({ where: { id } }));
  }

  /** Returns the number of deleted keys. Child keys have no user or team, and are deleted by cascade. */
  deleteOwnedBy(owner: { userId: string; teamId?: string } | { teamId: string }): Promise<number> {
    return this.deleteCounted(owner);
  }

  /** Caps at `expires` the expiry of the key's child keys and of the keys that it generated. */
  async expireDescendants(id: string, expires: Date): Promise<void> {
    const expiresLater = { OR: [{ expires: null }, { expires: { gt: expires } }] };
    const where = { AND: [{ OR: [{ rootId: id }, { parentId: id }] }, expiresLater] };
    await this.db.key.updateMany({ where, data: { expires } });
  }

  async deleteChildrenExpiredBefore(time: Date): Promise<void> {
    await this.db.key.deleteMany({ where: { rootId: { not: null }, expires: { lt: time } } });
  }

  /**
   * Deletes the keys generated by the matching keys first, since a cascade would not subtract them from `key_totals`.
   */
  private async deleteCounted(where: Prisma.KeyWhereInput): Promise<number> {
    const generated = await this.db.key.deleteMany({ where: { rootId: null, parent: where } });
    const count = generated.count + (await this.db.key.deleteMany({ where })).count;
    await this.addToTotal(-count);
    return count;
  }

  private async addToTotal(keys: number): Promise<void> {
    await this.db.keyTotal.upsert({ where: { id: 1 }, create: { id: 1, keys }, update: { keys: { increment: keys } } });
  }
}
