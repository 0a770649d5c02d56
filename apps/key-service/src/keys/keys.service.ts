import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import { KeyOperations, type IssuedKey, type KeyView, type NewKey } from '@toolgate/contracts/keys';
import type { Caller } from '@toolgate/service-runtime';
import { AuthenticationService } from '../authentication/authentication.service.ts';
import { createForbiddenError, ManagementPrincipal } from '../authorization/management-principal.ts';
import { TransactionManager, type UnitOfWork, type Repositories } from '../storage/transaction.manager.ts';
import { addDuration } from '../access-settings/expiry.ts';
import { createKeyNotFoundError, requireKey } from './key-lookup.ts';
import { KeyPlanningService } from './key-planning.service.ts';
import { KeyRequestService, type PreparedKeyRequest } from './key-request.service.ts';
import { findRootKey, type KeyFilter } from '../storage/key.repository.ts';
import { toIssuedKeyResponse, createKeyChange, toKeyResponse, getSecretFields, type Key } from '../storage/key.ts';
import { generateSecret, assertSecretFormat, toKeyHash } from '../storage/key-secret.ts';

type Operations = typeof KeyOperations;

@Injectable()
export class KeysService {
  constructor(
    private readonly transactions: TransactionManager,
    private readonly keyRequests: KeyRequestService,
    private readonly planner: KeyPlanningService,
    private readonly auth: AuthenticationService,
  ) {}

  async generate(caller: Caller, fields: NewKey): Promise<IssuedKey> {
    const request = await this.keyRequests.prepare(caller.principal, fields, KeyOperations.generate.request);
    return this.transactions.commit(caller, (unitOfWork) => this.issue(unitOfWork, request));
  }

  /** Creates a key inside the caller's transaction. */
  async issue(unitOfWork: UnitOfWork, request: PreparedKeyRequest<NewKey>): Promise<IssuedKey> {
    assertSecretFormat(request.fields.key, 'key');
    const { key, secret, warnings } = await this.planner.planCreation(unitOfWork, request);
    if (request.principal.role === null) {
      // The calling key has no role. Set `parentId` so that revoking it also revokes the keys it created.
      key.parentId = (await requireKey(unitOfWork, request.principal.id)).id;
      warnings.push('This key ends when the calling key is blocked, deleted or regenerated.');
    }
    await this.assertUnique(unitOfWork, null, key);
    await unitOfWork.keys.insert(key);
    unitOfWork.recordChange(createKeyChange('generate', null, key));
    return toIssuedKeyResponse(key, secret, warnings);
  }

  async update(caller: Caller, fields: RequestOf<Operations['update']>): Promise<ResponseOf<Operations['update']>> {
    const request = await this.keyRequests.prepare(caller.principal, fields, KeyOperations.update.request);
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await requireKey(unitOfWork, fields.key);
      const { key, warnings } = await this.planner.planChange(unitOfWork, request, before);
      await this.save(unitOfWork, 'update', before, key);
      return { ...toKeyResponse(key), key: fields.key, warnings };
    });
  }

  async regenerate(caller: Caller, fields: RequestOf<Operations['regenerate']>): Promise<IssuedKey> {
    const request = await this.keyRequests.prepare(caller.principal, fields, KeyOperations.regenerate.request);
    assertSecretFormat(fields.new_key, 'new_key');
    const secret = fields.new_key ?? generateSecret();
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await requireKey(unitOfWork, fields.key);
      const plan = await this.planner.planChange(unitOfWork, request, before, true);
      const graceEnd = addDuration(fields.grace_period ?? '0s', new Date(), 'grace_period');
      const key = { ...plan.key, ...getSecretFields(secret), previousToken: before.token, previousExpires: graceEnd };
      await this.assertSecretUnused(unitOfWork, key.token, 'new_key');
      await this.save(unitOfWork, 'regenerate', before, key);
      // The previous secret may have leaked and been used to create other keys.
      await unitOfWork.keys.expireDescendants(key.id, graceEnd);
      return toIssuedKeyResponse(key, secret, plan.warnings);
    });
  }

  async unblock(caller: Caller, reference: string): Promise<KeyView> {
    const request = await this.keyRequests.prepare(caller.principal, { blocked: false }, KeyOperations.update.request);
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await requireKey(unitOfWork, reference);
      const { key } = await this.planner.planChange(unitOfWork, request, before);
      await this.save(unitOfWork, 'unblock', before, key);
      return toKeyResponse(key);
    });
  }

  block(caller: Caller, reference: string): Promise<KeyView> {
    return this.transactions.commit(caller, async (unitOfWork) => {
      const before = await requireKey(unitOfWork, reference);
      await this.assertCanRevoke(unitOfWork, await ManagementPrincipal.load(caller.principal, unitOfWork), before);
      const key = { ...before, blocked: true, updatedAt: new Date() };
      await this.save(unitOfWork, 'block', before, key);
      return toKeyResponse(key);
    });
  }

  delete(caller: Caller, request: RequestOf<Operations['delete']>): Promise<ResponseOf<Operations['delete']>> {
    const [references, aliases] = [request.keys ?? [], request.key_aliases ?? []];
    if (references.length + aliases.length === 0) {
      throw new ToolgateError('missing_parameter', 'Send keys or key_aliases.', { param: 'keys' });
    }
    return this.transactions.commit(caller, async (unitOfWork) => {
      const actor = await ManagementPrincipal.load(caller.principal, unitOfWork);
      const keysToDelete = new Map<string, Key>();
      const selectors = [
        ...references.map((key) => ({ token: toKeyHash(key) })),
        ...aliases.map((alias) => ({ alias })),
      ];
      for (const [index, where] of selectors.entries()) {
        const key = await unitOfWork.keys.find(where);
        const param = 'token' in where ? `keys[${index}]` : `key_aliases[${index - references.length}]`;
        if (!key) throw new ToolgateError('not_found', `Key not found: ${param}. No key was deleted.`, { param });
        await this.assertCanRevoke(unitOfWork, actor, key);
        keysToDelete.set(key.id, key);
      }
      for (const key of keysToDelete.values()) {
        await unitOfWork.keys.delete(key);
        unitOfWork.recordChange(createKeyChange('delete', key, null));
      }
      return { deleted_keys: [...references, ...aliases] };
    });
  }

  async getInfo({ principal }: Caller, reference: string = principal.id): Promise<ResponseOf<Operations['info']>> {
    const { token: _, ...info } = toKeyResponse(
      await this.requireVisible(await ManagementPrincipal.load(principal, this.transactions.repositories), reference),
    );
    return { key: reference, info };
  }

  async list({ principal }: Caller, request: RequestOf<Operations['list']>): Promise<ResponseOf<Operations['list']>> {
    const { repositories } = this.transactions;
    const { page, size, team_id: teamId } = request;
    const actor = await ManagementPrincipal.load(principal, repositories);
    const filter: KeyFilter = {
      userId: request.user_id,
      teamId,
      alias: request.key_alias,
      aliasPart: request.search,
      token: request.key_hash && toKeyHash(request.key_hash),
    };
    if (request.parent !== undefined) {
      filter.rootId = this.auth.getRootId(await this.requireVisible(actor, request.parent));
    } else if (!actor.canReadAll) {
      const teamIds = request.include_team_keys || teamId !== undefined ? [...actor.teamRoles.keys()] : [];
      filter.visibleTo = { token: principal.id, userId: actor.userId, teamIds: teamIds.filter((id) => id !== null) };
    }
    const keys = await repositories.keys.list(filter, {
      offset: (page - 1) * size,
      size,
      sortBy: request.sort_by,
      order: request.sort_order,
    });
    const total = await repositories.keys.count(filter);
    return {
      keys: keys.map((key) => (request.return_full_object ? toKeyResponse(key) : key.token)),
      total_count: total,
      current_page: page,
      total_pages: Math.ceil(total / size),
    };
  }

  private async requireVisible(actor: ManagementPrincipal, reference: string): Promise<Key> {
    const keyChain = await this.auth.listKeyChain(this.transactions.repositories, toKeyHash(reference));
    if (!keyChain[0]) throw createKeyNotFoundError();
    if (keyChain.some((key) => actor.canReadKey(key))) return keyChain[0];
    throw createForbiddenError("You are not allowed to access this key's info.", 'key');
  }

  /** A key can also be revoked by its ancestors, and a child key by itself. */
  private async assertCanRevoke({ keys }: Repositories, actor: ManagementPrincipal, key: Key): Promise<void> {
    const keyChain = await keys.listKeyChain(key);
    const revokers = key.delegation ? keyChain : keyChain.slice(1);
    if (!revokers.some((each) => actor.isCallingKey(each))) actor.requirePermissionLevel(findRootKey(keyChain) ?? key);
  }

  private async save(unitOfWork: UnitOfWork, action: string, before: Key, after: Key): Promise<void> {
    await this.assertUnique(unitOfWork, before, after);
    await unitOfWork.keys.save(after);
    unitOfWork.recordChange(createKeyChange(action, before, after));
  }

  private async assertUnique(repositories: Repositories, before: Key | null, { token, alias }: Key): Promise<void> {
    if (!before) await this.assertSecretUnused(repositories, token, 'key');
    if (alias === null || alias === before?.alias || !(await repositories.keys.find({ alias }))) return;
    const message = `Key with alias '${alias}' already exists. Unique key aliases across all keys are required.`;
    throw new ToolgateError('conflict', message, { param: 'key_alias' });
  }

  private async assertSecretUnused({ keys }: Repositories, token: string, param: string): Promise<void> {
    const isUsed =
      token === this.auth.masterHash || (await keys.find({ token })) || (await keys.find({ previousToken: token }));
    if (isUsed)
      throw new ToolgateError('conflict', `${param}: this secret is already in use. Choose another.`, { param });
  }
}
