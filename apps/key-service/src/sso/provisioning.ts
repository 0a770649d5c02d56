import { createKeyChange } from '../storage/key.ts';
import type { UnitOfWork, Repositories } from '../storage/transaction.manager.ts';
import { createMemberChange } from '../storage/team.ts';
import { createUser } from '../storage/user-changes.ts';
import { createDefaultUser, type User } from '../storage/user.ts';
import type { Identity } from './claims.ts';

interface MembershipChanges {
  joined: string[];
  left: string[];
}

/**
 * Compares the teams claim with the stored memberships. A user can have several valid tokens, so a token issued before
 * `user.claimsAt` changes nothing, and only one issued after it removes a membership.
 */
async function diffMemberships(
  { teams }: Repositories,
  { userId, teamIds, issuedAt }: Identity,
  user: User | null,
): Promise<MembershipChanges> {
  const age = Number(user?.claimsAt ?? 0) - issuedAt.getTime();
  if (age > 0) return { joined: [], left: [] };
  const memberships = await teams.listMemberships(userId);
  const left = memberships.filter(({ team, claimed }) => age < 0 && claimed && !teamIds.includes(team.id));
  return {
    joined: await teams.filterExistingIds(teamIds.filter((id) => !memberships.some(({ team }) => team.id === id))),
    left: left.map(({ team }) => team.id),
  };
}

export async function isProvisioned(
  repositories: Repositories,
  identity: Identity,
  user: User | null,
): Promise<boolean> {
  const { joined, left } = await diffMemberships(repositories, identity, user);
  return user !== null && joined.length + left.length === 0;
}

/** A token is never linked to an existing user by email, so an email that is already in use is not stored. */
async function createUserFromIdentity(unitOfWork: UnitOfWork, { userId, email, name }: Identity): Promise<User> {
  const isEmailUnused = email !== null && !(await unitOfWork.users.hasEmail(email));
  return createUser(unitOfWork, { ...createDefaultUser(userId), email: isEmailUnused ? email : null, alias: name });
}

/** Blocks the user's team keys instead of deleting them, so that a mistake at the issuer can be reverted. */
async function removeFromTeam(
  { teams, keys, recordChange }: UnitOfWork,
  teamId: string,
  userId: string,
): Promise<void> {
  await teams.removeMember(teamId, userId);
  recordChange(createMemberChange('member_delete', teamId, userId, {}));
  for (const key of await keys.listUnblocked({ teamId, userId })) {
    const blocked = { ...key, blocked: true, updatedAt: new Date() };
    await keys.save(blocked);
    recordChange(createKeyChange('block', key, blocked));
  }
}

/** Creates the token's user if needed, and synchronizes the memberships with the teams claim. */
export async function provisionUser(unitOfWork: UnitOfWork, identity: Identity): Promise<void> {
  const user = (await unitOfWork.users.find(identity.userId)) ?? (await createUserFromIdentity(unitOfWork, identity));
  const { joined, left } = await diffMemberships(unitOfWork, identity, user);
  for (const teamId of joined) {
    await unitOfWork.teams.addClaimedMember(teamId, user.id);
    unitOfWork.recordChange(createMemberChange('member_add', teamId, user.id, { role: 'user' }));
  }
  for (const teamId of left) await removeFromTeam(unitOfWork, teamId, user.id);
  if (joined.length + left.length > 0) await unitOfWork.users.save({ ...user, claimsAt: identity.issuedAt });
}
