import { canReadAll, type Requester } from '@toolgate/policy';

export const UNRESTRICTED = 'unrestricted';

/** The requester whose grants filter the items, or `UNRESTRICTED` for no filter. */
export type VisibilityScope = Requester | typeof UNRESTRICTED;

/** Management routes show every item to admins and admin viewers, regardless of their keys' grants. */
export function getManagementScope(requester: Requester): VisibilityScope {
  return canReadAll(requester) ? UNRESTRICTED : requester;
}
