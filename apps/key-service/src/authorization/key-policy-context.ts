import type { ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { ExtraFields } from '../access-settings/extra-fields.ts';
import type { Team } from '../storage/team.ts';
import type { ManagementPrincipal } from './management-principal.ts';
import type { KeyGenerationConfig } from '../access-settings/key-defaults.ts';

/** All inputs of a decision on a key, so that the decision is a pure function. */
export interface KeyPolicyContext {
  actor: ManagementPrincipal;
  /** The key's team after the change. */
  team: Team | null;
  servers: readonly ServerPolicyAttributes[];
  config: KeyGenerationConfig;
  /** The models of a key when neither it nor its team sets `models`. */
  defaultModels: string[];
  extraFields: ExtraFields;
}
