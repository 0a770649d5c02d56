import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import { UserOperations, type UserFields } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { classifyExtraFields, rejectUserModelLimits } from '../access-settings/extra-fields.ts';
import { mergeSettings, getUpdatedValue } from '../access-settings/settings.ts';
import { createForbiddenError, ManagementPrincipal } from '../authorization/management-principal.ts';
import { KeyRequestService } from '../keys/key-request.service.ts';
import { toKeyResponse } from '../storage/key.ts';
import { KeysService } from '../keys/keys.service.ts';
import { TransactionManager } from '../storage/transaction.manager.ts';
import { addMembers } from '../teams/team-members.service.ts';
import { createUser, deleteUser, updateUser } from '../storage/user-changes.ts';
import { createDefaultUser, type User } from '../storage/user.ts';

type Operations = typeof UserOperations;

function applyFields(user: User, sent: UserFields): User {
  return {
    ...user,
    email: getUpdatedValue(sent.user_email, user.email),
    alias: getUpdatedValue(sent.user_alias, user.alias),
    role: sent.user_role ?? user.role,
    blocked: sent.blocked ?? user.blocked,
    metadata: getUpdatedValue(sent.metadata, user.metadata) ?? {},
    updatedAt: new Date(),
  };
}

@Injectable()
export class UsersService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly keyRequests: KeyRequestService,
    private readonly keys: KeysService,
  ) {}

  async create(caller: Caller, sent: RequestOf<Operations['create']>): Promise<ResponseOf<Operations['create']>> {
    const user = applyFields(createDefaultUser(sent.user_id ?? randomUUID()), sent);
    const request = await this.keyRequests.prepare(
      caller.principal,
      { ...sent, user_id: user.id },
      UserOperations.create.request,
    );
    const keyOnlyFields = Object.keys(mergeSettings({}, sent)).join(', ');
    if (keyOnlyFields && !sent.auto_create_key) {
      throw new ToolgateError(
        'invalid_request',
        `${keyOnlyFields}: users have no grants or limits. Set them on a key or team.`,
      );
    }
    if (!sent.auto_create_key) rejectUserModelLimits(request.extraFields.modelSettings);
    const teams = new Map((sent.teams ?? []).map(({ team_id, user_role }) => [team_id, user_role]));
    if (sent.team_id && !teams.has(sent.team_id)) teams.set(sent.team_id, 'user');

    return this.transactions.commit(caller, async (unitOfWork) => {
      await createUser(unitOfWork, user);
      for (const [teamId, role] of teams)
        await addMembers(unitOfWork, await unitOfWork.teams.require(teamId), [{ user_id: user.id, role }]);
      const key = sent.auto_create_key ? await this.keys.issue(unitOfWork, request) : undefined;
      const warnings = [...(key ?? request.extraFields).warnings];
      if (keyOnlyFields) warnings.push(`${keyOnlyFields}: set on this key only, not on the user's other keys.`);
      const modelFields = Object.keys(request.extraFields.modelSettings).join(', ');
      if (modelFields)
        warnings.push(`${modelFields}: applies only to a key created by this request, not to the user's other keys.`);
      return { ...key, ...(await unitOfWork.users.getView(user)), warnings };
    });
  }

  update(caller: Caller, sent: UserFields): Promise<ResponseOf<Operations['update']>> {
    const { warnings, modelSettings } = classifyExtraFields(sent, UserOperations.update.request);
    rejectUserModelLimits(modelSettings);
    warnings.push(
      ...Object.keys(modelSettings).map((field) => `${field} has no effect on a user. Set it on a key or team.`),
    );
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await unitOfWork.users.require(sent);
      await updateUser(unitOfWork, before, applyFields(before, sent));
      return { user_id: before.id, data: await unitOfWork.users.getView(before), warnings };
    });
  }

  delete(caller: Caller, userIds: string[]): Promise<number> {
    return this.transactions.commit(caller, async (unitOfWork) => {
      const ids = new Set(userIds);
      for (const id of ids) await deleteUser(unitOfWork, await unitOfWork.users.require({ user_id: id }));
      return ids.size;
    });
  }

  async getInfo({ principal }: Caller, requested: string | undefined): Promise<ResponseOf<Operations['info']>> {
    const { repositories } = this.transactions;
    const actor = await ManagementPrincipal.load(principal, repositories);
    const userId = requested ?? actor.userId;
    if (!actor.canReadAll && (userId === null || userId !== actor.userId)) {
      throw createForbiddenError('A key may read only its own user.', 'user_id');
    }
    const user = userId === null ? null : await repositories.users.require({ user_id: userId });
    const owner = actor.canReadAll && requested === undefined ? {} : { userId: user?.id };
    return {
      user_id: userId,
      user_info: user && (await repositories.users.getView(user)),
      keys: (await repositories.keys.list(owner)).map(toKeyResponse),
      teams: await repositories.teams.listViews(owner),
    };
  }

  async list(request: RequestOf<Operations['list']>): Promise<ResponseOf<Operations['list']>> {
    const { users } = this.transactions.repositories;
    const { page, page_size } = request;
    const ids = request.user_ids?.split(',').map((id) => id.trim());
    const filter = { ids, role: request.role, emailPart: request.user_email, teamId: request.team };
    const total = await users.count(filter);
    const views = await users.listViews(filter, (page - 1) * page_size, page_size);
    return { users: views, total, page, page_size, total_pages: Math.ceil(total / page_size) };
  }
}
