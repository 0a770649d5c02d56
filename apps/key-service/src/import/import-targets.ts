import { randomUUID } from 'node:crypto';
import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { AccessSettings, ImportedKey, ImportedTeam, ImportedUser, ImportKind } from '@toolgate/contracts/keys';
import { resolveServerNames, type BoundAccessSettings } from '@toolgate/policy';
import { createDefaultKey, createKeyChange, type Key } from '../storage/key.ts';
import type { UnitOfWork } from '../storage/transaction.manager.ts';
import { toTeamAuditDetail, createDefaultTeam, createTeamChange, type Team } from '../storage/team.ts';
import { deleteTeam } from '../teams/teams.service.ts';
import { deleteUser } from '../storage/user-changes.ts';
import { toUserAuditDetail, createDefaultUser, createUserChange, type User } from '../storage/user.ts';

export interface ImportSource {
  id: string;
  blocked?: boolean;
}

export interface ImportWrite<Source, Stored> {
  source: Source;
  stored: Stored | null;
  wasBlockedAtSource: boolean;
}

/** Batch storage operations for one kind of imported record. */
export interface ImportTarget<Source extends ImportSource, Stored> {
  kind: ImportKind;
  find(ids: string[]): Promise<Map<string, Stored>>;
  /** Returns the sources whose imported user or team has since been deleted locally. */
  findOrphans?(sources: Source[]): Promise<Source[]>;
  write(writes: ImportWrite<Source, Stored>[]): Promise<void>;
  remove(id: string): Promise<void>;
}

function indexById<Stored extends { id: string }>(repositories: Stored[]): Map<string, Stored> {
  return new Map(repositories.map((record) => [record.id, record]));
}

function listDistinct(values: (string | null)[]): string[] {
  return [...new Set(values)].filter((value) => value !== null);
}

function bindAccess(
  settings: AccessSettings,
  stored: Key | Team | null,
  servers: ServerPolicyAttributes[],
): BoundAccessSettings {
  return resolveServerNames({ settings, serverBindings: stored?.access.serverBindings ?? [] }, settings, servers);
}

function isBlocked(
  source: ImportedKey | ImportedTeam,
  stored: Key | Team | null,
  wasBlockedAtSource: boolean,
): boolean {
  return source.blocked || (stored?.blocked === true && !wasBlockedAtSource);
}

export function createUserTarget(unitOfWork: UnitOfWork): ImportTarget<ImportedUser, User> {
  return {
    kind: 'users',
    find: async (ids) => indexById(await unitOfWork.users.findByIds(ids)),
    async write(writes) {
      for (const { source, stored } of writes) {
        const user = { ...(stored ?? createDefaultUser(source.id)), ...source, updatedAt: new Date() };
        await unitOfWork.users.save(user);
        unitOfWork.recordChange(createUserChange('import', user.id, { after: toUserAuditDetail(user) }));
      }
    },
    async remove(id) {
      const user = await unitOfWork.users.find(id);
      if (user) await deleteUser(unitOfWork, user);
    },
  };
}

export function createTeamTarget(
  unitOfWork: UnitOfWork,
  servers: ServerPolicyAttributes[],
): ImportTarget<ImportedTeam, Team> {
  return {
    kind: 'teams',
    find: async (ids) => indexById(await unitOfWork.teams.findByIds(ids)),
    async write(writes) {
      for (const { source, stored, wasBlockedAtSource } of writes) {
        const { settings, members, ...fields } = source;
        const team: Team = {
          ...(stored ?? createDefaultTeam(source.id)),
          ...fields,
          access: bindAccess(settings, stored, servers),
          blocked: isBlocked(source, stored, wasBlockedAtSource),
          updatedAt: new Date(),
        };
        await unitOfWork.teams.save(team);
        await unitOfWork.teams.removeAllMembers(team.id);
        for (const { userId, role } of members) {
          if (await unitOfWork.users.find(userId)) await unitOfWork.teams.setMember(team.id, userId, role);
        }
        unitOfWork.recordChange(createTeamChange('import', team.id, { after: toTeamAuditDetail(team), members }));
      }
    },
    async remove(id) {
      const team = await unitOfWork.teams.find(id);
      if (team) await deleteTeam(unitOfWork, team);
    },
  };
}

export function createKeyTarget(
  unitOfWork: UnitOfWork,
  servers: ServerPolicyAttributes[],
): ImportTarget<ImportedKey, Key> {
  async function findLocallyDeleted(
    kind: 'users' | 'teams',
    referencedIds: (string | null)[],
  ): Promise<Set<string | null>> {
    const ids = listDistinct(referencedIds);
    return new Set((await unitOfWork.imports.find(kind, ids)).keys()).difference(
      indexById<User | Team>(await unitOfWork[kind].findByIds(ids)),
    );
  }

  async function requireTeams(ids: string[]): Promise<void> {
    for (const missing of new Set(ids).difference(new Set(await unitOfWork.teams.filterExistingIds(ids))))
      await unitOfWork.teams.require(missing);
  }

  function toKey({ source, stored, wasBlockedAtSource }: ImportWrite<ImportedKey, Key>, isAliasTaken: boolean): Key {
    const { id: token, alias, settings, expires, createdAt, ...fields } = source;
    return {
      ...(stored ?? createDefaultKey({ token, name: source.name }, null)),
      ...fields,
      connectionScopeId: stored?.userId === source.userId ? stored.connectionScopeId : randomUUID(),
      alias: isAliasTaken ? `${alias} (${token.slice(0, 8)})` : alias,
      access: bindAccess(settings, stored, servers),
      blocked: isBlocked(source, stored, wasBlockedAtSource),
      expires: expires === null ? null : new Date(expires),
      createdAt: new Date(createdAt ?? Date.now()),
      updatedAt: new Date(),
    };
  }

  return {
    kind: 'keys',
    find: async (tokens) =>
      new Map((await unitOfWork.keys.findByColumn('token', tokens)).map((key) => [key.token, key])),
    async findOrphans(sources) {
      const users = await findLocallyDeleted(
        'users',
        sources.map(({ userId }) => userId),
      );
      const teams = await findLocallyDeleted(
        'teams',
        sources.map(({ teamId }) => teamId),
      );
      return sources.filter(({ userId, teamId }) => users.has(userId) || teams.has(teamId));
    },
    async write(writes) {
      await requireTeams(listDistinct(writes.map(({ source }) => source.teamId)));
      const keysWithAlias = await unitOfWork.keys.findByColumn(
        'alias',
        listDistinct(writes.map(({ source }) => source.alias)),
      );
      const usedAliases = new Set(keysWithAlias.map(({ alias }) => alias));
      const added: Key[] = [];
      for (const write of writes) {
        const { source, stored } = write;
        if (stored) usedAliases.delete(stored.alias);
        const key = toKey(write, source.alias !== null && usedAliases.has(source.alias));
        usedAliases.add(key.alias);
        if (stored) await unitOfWork.keys.save(key);
        else added.push(key);
        unitOfWork.recordChange(createKeyChange('import', stored, key));
      }
      await unitOfWork.keys.insert(...added);
    },
    async remove(token) {
      const key = await unitOfWork.keys.find({ token });
      if (!key) return;
      await unitOfWork.keys.delete(key);
      unitOfWork.recordChange(createKeyChange('delete', key, null));
    },
  };
}
