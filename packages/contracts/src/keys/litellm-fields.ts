import { isJsonObject, type JsonObject } from '@toolgate/json';

// The key, team and user fields of LiteLLM 1.117 that Toolgate does not implement. Any other unknown field is rejected.

/** Limits on the use of models. Toolgate counts neither money nor tokens, so each one denies every model. */
export const UNENFORCED_FIELDS = [
  'max_budget',
  'budget_id',
  'budget_limits',
  'end_user_budget_id',
  'model_max_budget',
  'tpm_limit',
  'tpd_limit',
  'model_tpm_limit',
  'model_itpm_limit',
  'model_otpm_limit',
  'model_rpm_limit',
  'guardrails',
  'policies',
  'enforced_params',
  'default_team_member_models',
  'team_member_budget',
  'team_member_model_max_budget',
  'team_member_tpm_limit',
];

/** These concern only models. They are stored, since scripts expect to read them back. */
export const MODEL_FIELDS = [
  ...UNENFORCED_FIELDS,
  'aliases',
  'budget_duration',
  'model_aliases',
  'models',
  'permissions',
  'soft_budget',
  'spend',
  'tags',
];

/** Ignoring these widens no access: they grant something, tune a feature that Toolgate lacks, or are read-only. */
export const HARMLESS_FIELDS = [
  'admins',
  'allowed_cache_controls',
  'allowed_passthrough_routes',
  'allowed_vector_store_indexes',
  'budget_fallbacks',
  'config',
  'created_at',
  'created_by',
  'default_estimated_output_tokens',
  'default_estimated_output_tokens_per_model',
  'denied_passthrough_routes',
  'disable_global_guardrails',
  'enable_prompt_caching',
  'enforced_batch_output_expires_after',
  'enforced_file_expires_after',
  'key_name',
  'lens_enabled',
  'members',
  'model_tpm_limit_counts_cached_tokens',
  'password',
  'prompts',
  'rollover_max_budget',
  'router_settings',
  'rpm_limit_type',
  'secret_manager_settings',
  'send_invite_email',
  'sso_user_id',
  'tag_rpm_limit',
  'team_member_budget_duration',
  'team_member_rollover_max_budget',
  'temp_budget_expiry',
  'temp_budget_increase',
  'throttle_on_budget_exceeded',
  'token',
  'token_id',
  'tpm_limit_type',
  'updated_at',
];

/** Restrictions that are rejected when set, each with its alternative. */
export const UNSUPPORTED_FIELDS: ReadonlyMap<string, string> = new Map([
  ['access_group_ids', 'Use object_permission and models.'],
  ['agent_id', "Set the agent's restrictions on the key."],
  ['auto_rotate', 'Set duration, and call /key/regenerate.'],
  ['fleet_key_id', 'Remove it.'],
  ['new_master_key', 'Change LITELLM_MASTER_KEY and restart.'],
  ['organization_id', 'Use a team.'],
  ['organizations', 'Use teams.'],
  ['project_id', 'Use a team.'],
  ['require_trace_id', 'Remove it.'],
  ['rotation_interval', 'Set duration, and call /key/regenerate.'],
  ['team_member_key_duration', 'Use upperbound_key_generate_params.duration.'],
  ['team_member_rpm_limit', "Set rpm_limit on each member's key."],
]);

/** LiteLLM also enforces these when they are written directly into `metadata`. */
const METADATA_RESTRICTIONS = [
  'enforced_params',
  'guardrails',
  'mcp_rpm_limit',
  'model_itpm_limit',
  'model_otpm_limit',
  'model_rpm_limit',
  'model_tpm_limit',
  'policies',
  'require_trace_id',
  'team_member_key_duration',
];

/** LiteLLM's clients send null, false, `[]` or `{}` for a field that is unset. */
export function isFieldSet(value: unknown): boolean {
  if (Array.isArray(value) || isJsonObject(value)) return Object.keys(value).length > 0;
  return value !== undefined && value !== null && value !== false;
}

/** Names a restriction that `metadata` adds or changes. One that is already in `stored` may be sent back. */
export function findUnenforcedMetadata(
  metadata: JsonObject | null | undefined,
  stored: JsonObject = {},
): string | undefined {
  return METADATA_RESTRICTIONS.find(
    (field) => isFieldSet(metadata?.[field]) && JSON.stringify(metadata?.[field]) !== JSON.stringify(stored[field]),
  );
}
