import type { ErrorCode } from '@toolgate/contracts';
import type { Principal, AuthResult } from '@toolgate/contracts/keys';

export const USER_BLOCKED_MESSAGE = 'User is blocked. An admin can unblock them with /user/update.';

export function createAuthFailure(
  code: ErrorCode,
  reason: string,
  invalidationTags: string[],
  keyIdentity?: Pick<Principal, 'id' | 'userId' | 'teamId'>,
): AuthResult {
  return {
    valid: false,
    error: { code, message: `Authentication Error, ${reason}` },
    owner: keyIdentity,
    tags: invalidationTags,
  };
}
