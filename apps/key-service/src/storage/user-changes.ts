import { ToolgateError } from '@toolgate/contracts';
import { getAccountsTag } from '@toolgate/contracts/keys';
import type { UnitOfWork } from './transaction.manager.ts';
import { toUserAuditDetail, createUserChange, type User } from './user.ts';

async function assertEmailUnused({ users }: UnitOfWork, { id, email }: User): Promise<void> {
  const existingUser = email === null ? null : await users.findByReference({ user_email: email });
  if (!existingUser || existingUser.id === id) return;
  throw new ToolgateError('conflict', `User with email ${email} already exists.`, { param: 'user_email' });
}

export async function createUser(unitOfWork: UnitOfWork, user: User): Promise<User> {
  if (await unitOfWork.users.find(user.id)) {
    throw new ToolgateError('conflict', `User with id ${user.id} already exists.`, { param: 'user_id' });
  }
  await assertEmailUnused(unitOfWork, user);
  await unitOfWork.users.save(user);
  unitOfWork.recordChange(createUserChange('new', user.id, { after: toUserAuditDetail(user) }));
  return user;
}

export async function updateUser(unitOfWork: UnitOfWork, before: User, after: User): Promise<void> {
  if (after.email !== before.email) await assertEmailUnused(unitOfWork, after);
  await unitOfWork.users.save(after);
  unitOfWork.recordChange(
    createUserChange('update', after.id, { before: toUserAuditDetail(before), after: toUserAuditDetail(after) }),
  );
}

export async function deleteUser({ keys, users, recordChange }: UnitOfWork, user: User): Promise<void> {
  const deletedKeys = await keys.deleteOwnedBy({ userId: user.id });
  await users.delete(user.id);
  recordChange({ tags: [getAccountsTag(user.id)] });
  recordChange(createUserChange('delete', user.id, { before: toUserAuditDetail(user), deleted_keys: deletedKeys }));
}
