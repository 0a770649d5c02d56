import { isTurnedOff } from '../catalog/server-fields.ts';

const HARMLESS_FIELDS = new Set([
  // Bookkeeping in responses, which a client may send back.
  ...'tool_name source search_score warnings version spend keys'.split(' '),
  ...'created_at created_by updated_at updated_by execution_mode retired_identities'.split(' '),
]);

/** These restrict nothing while they are `false` or empty. */
const UNIMPLEMENTED_RESTRICTIONS = new Set([
  'kill_switch',
  'identity',
  'identity_managed',
  'object_permission',
  'access_group_ids',
]);

/** Whether an agent's unimplemented `field` is safe to drop with this `value`. */
export function isIgnorableAgentField(field: string, value: unknown): boolean {
  if (value === null || HARMLESS_FIELDS.has(field)) return true;
  if (field === 'enabled') return value === true;
  return UNIMPLEMENTED_RESTRICTIONS.has(field) && isTurnedOff(value);
}
