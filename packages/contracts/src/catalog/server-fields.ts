import { isJsonObject } from '@toolgate/json';
import { ServerSettingsSchema } from './server.ts';

/** No value of these restricts access or selects a credential. */
const HARMLESS_FIELDS = new Set([
  // Settings of a client's own prompts, window or debugger.
  ...'alwaysAllow autoApprove trust required dev gallery version icon extensionName'.split(' '),
  // LiteLLM's display text, and hints for protocol features that are detected or not served.
  ...'instructions tool_name_to_display_name source_url byok_description byok_api_key_help_url'.split(' '),
  ...'spec_version protocol_version events forward_client_meta resource_metadata_cache_ttl_seconds'.split(' '),
  ...'registration_url redirect_uris per_server_oauth_discovery use_litellm_resource_url'.split(' '),
  ...'dcr_issuer dcr_server_url token_exchange_profile subject_token_type'.split(' '),
  // Bookkeeping in LiteLLM's responses and database rows.
  ...'is_config has_user_credential connected_app_reachable needs_oauth_client can_add_to_toolset'.split(' '),
  ...'submitted_by submitted_at reviewed_at review_notes'.split(' '),
]);

/** Features that Toolgate does not implement, and that `false`, `[]` or `{}` turns off. */
const OPT_IN_FIELDS = new Set([
  ...'guardrails env_vars is_byok auth_profiles token_validation oauth_identity_binding'.split(' '),
  ...'delegate_auth_to_upstream oauth_passthrough dcr_bridge sandboxEnabled env_http_headers'.split(' '),
]);

/** Whether `value` is `false`, `[]` or `{}`. */
export function isTurnedOff(value: unknown): boolean {
  return value === false || ((Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length === 0);
}

/**
 * Whether `field` is not implemented and `value` is known to be safe to drop. Every other unimplemented field is
 * rejected, also when it is `false` or `[]`, since that is how `allow_sampling: false` and `tools: []` restrict.
 */
export function isIgnorableServerField(field: string, value: unknown): boolean {
  if (Object.hasOwn(ServerSettingsSchema.shape, field)) return false;
  if (HARMLESS_FIELDS.has(field)) return true;
  if (OPT_IN_FIELDS.has(field)) return isTurnedOff(value);
  if (field === 'allow_sampling' || field === 'allow_elicitation') return value === true;
  if (field === 'approval_status') return value === 'active' || value === 'approved';
  return field === 'tools' && Array.isArray(value) && value.includes('*');
}
