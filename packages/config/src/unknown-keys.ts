import { isServerField, isServerRestriction, isTurnedOff } from '@toolgate/contracts/catalog';
import { isIgnorableAgentField } from '@toolgate/contracts/registry';
import { isJsonObject } from '@toolgate/json';
import { closest, distance } from 'fastest-levenshtein';
import type { Path } from './problem.ts';

export const SERVER_BLOCKS = ['mcp_servers', 'mcpServers', 'servers'];

const UNSUPPORTED = 'Toolgate does not implement this setting, and ignoring it would widen access. Remove it.';

/** A name with one of these words concerns servers, keys or tools, so it is rejected unless it is listed below. */
const ACCESS_WORDS = new Set([
  ...'mcp tool tools server servers key keys team teams agent agents a2a skill skills auth rbac access'.split(' '),
  ...'route routes permission permissions ip ips rpm allowed disallowed blocked deny denied'.split(' '),
]);

/** Every setting inside these concerns a server, an agent or a key, whatever its name. */
const ACCESS_SECTION =
  /^(?:(?:mcp_servers|mcpServers|servers|agents|agent_list)\.|litellm_settings\.\w+_key_generate_params\.)/;

/** The settings of LiteLLM 1.117 with such a name that are safe to ignore, by the section that holds them. */
const HARMLESS_SETTINGS = new Map([
  // Features that are not served.
  ['', [/^(?:mcp_tools|search_tools|sandbox_tools)$/]],
  [
    'general_settings',
    [
      // Model traffic, files, spend and the admin UI, which stay with LiteLLM.
      /^(?:(?:allowed|blocked)_file_extensions|allowed_client_side_s3_\w+|apply_user_budget_to_team_keys)$/,
      /^(?:infer_model_from_keys|return_wildcard_routes|use_team_public_model_name|enforce_fallback_model_access)$/,
      /^(?:forward_llm_provider_auth_headers|disable_bedrock_agent_runtime_passthrough|health_check_\w+)$/,
      /^(?:(?:search_tool|vector_store)_deny_by_default|search_tools|team_guardrails_\w+)$/,
      /^(?:parse_request_body_like_route|use_client_credentials_pass_through_routes)$/,
      /^(?:ui_access_mode|default_team_disabled|user_mcp_management_mode|allow_\w+_for_team_admins)$/,
      // Secret stores, caches, alerts and logs.
      /^(?:key_management_\w+|use_azure_key_vault|user_api_key_cache_\w+|key_expiry_alert_days)$/,
      /^(?:disable_master_key_return|disable_requester_ip_address_logging|(?:custom_)?team_metadata_\w+)$/,
      // Further credentials, grants and features. Ignoring them can only deny a request.
      /^(?:enable_(?:jwt|oauth2|oauth2_proxy)_auth|litellm_key_header_name|custom_auth_run_common_checks|public_routes)$/,
      /^(?:dangerously_permit_weak_or_unset_master_key|access_group_rules|(?:user_url|provider_url_destination)_allowed_hosts)$/,
      /^(?:enable_mcp_registry|mcp_events?_\w+|mcp_(?:advertised_versions|client_side_auth_header_name))$/,
      /^mcp_(?:prefer_client_id_metadata_document|remove_single_server_prefix|required_fields|session_token_signing)$/,
      /^(?:mcp_stdio_true_passthrough_key_sign_in|mcp_user_permissions_mode|skill_hub_refresh_tokens|skill_scanner)$/,
      // What Toolgate always does, or has no such feature to restrict.
      /^(?:agent_access_default_deny|claude_code_marketplace_auth_required|disable_key_generate_for_org_admin)$/,
      /^(?:disable_auto_add_proxy_admin_to_teams|disable_adding_master_key_hash_to_db|allow_user_auth)$/,
    ],
  ],
  [
    'litellm_settings',
    [
      // Provider credentials, such as `openai_key`, then the settings of model calls, logs and metrics.
      /^(?!master_key$|(?:allow|block|deny|disable|enforce|require)\w*$)\w+_key$/,
      /^(?:allowed_fails\w*|proxy_auth|common_cloud_provider_auth_params|route_all_chat_openai_to_responses)$/,
      /^(?:bedrock|langfuse|prometheus|datadog|redis|s3|aws)_\w+$/,
      /^(?:blocked_user_list|check_url_model_against_key_models|personal_key_model_access_from_teams)$/,
      /^(?:disable_add_user_agent_to_request_tags|skip_tool_message_in_guardrail|enable_redis_auth_cache)$/,
      /^(?:log_auth_failure_key_identity|overwrite_user_with_key_hash|redact_user_api_key_info)$/,
      /^(?:default_key_max_budget_alert_emails|require_auth_for_metrics_endpoint)$/,
      /^(?:key_management_\w+|user_api_key_cache_\w+)$/,
      /^(?:key_alias_pattern|enable_key_alias_format_validation|public_agent_groups|public_skills_index)$/,
      /^(?:user_url|provider_url_destination)_allowed_hosts$/,
    ],
  ],
  // These describe LiteLLM's own JWT authentication. Only `toolgate.sso` admits a JWT here.
  ['general_settings.litellm_jwtauth', [/^/]],
]);

/** Key defaults and upper bounds that apply to model spend only. */
const MODEL_KEY_PARAMETER =
  /^litellm_settings\.\w+_key_generate_params\.(?:models|aliases|key_alias|\w*budget\w*|\w*tpm_limit|model_rpm_limit)$/;
/** Restrictions that `false`, `[]` or `{}` turns off. For an allow list or an `allow_` flag the opposite holds. */
const OPT_IN_RESTRICTION =
  /^(?:include|admin_only_routes|role_permissions|key_generation_settings|mcp_allow_all_keys_respects_mcp_scope|(?:mcp_)?(?:custom|disable|enforce|require)\w+)$/;
const TOOL_GUARDRAIL = /(?:pre|during|post)_mcp_call|"guardrail":"(?:mcp_\w+|tool_permission|tool_policy)"/;
const TEAM_OR_USER_DEFAULTS = /^litellm_settings\.default_(?:team_params|team_settings|internal_user_params)$/;
const TEAM_RESTRICTION = /"(?:rpm_limit|max_parallel_requests|object_permission|allowed_\w+)"/;

function hasAccessWord(key: string): boolean {
  return key.split(/[^A-Za-z\d]+|(?<=[a-z])(?=[A-Z])/).some((word) => ACCESS_WORDS.has(word.toLowerCase()));
}

/** Whether the value of an unknown key is a server, or holds server settings, at the wrong indentation. */
function containsServerSettings(value: unknown): boolean {
  if (!isJsonObject(value)) return false;
  return Object.keys(value).some((key) => SERVER_BLOCKS.includes(key) || key === 'command' || isServerRestriction(key));
}

/**
 * Returns why the unknown key at `path` is an error, or undefined if it is safe to ignore. `isTemplate` marks a
 * top-level key that defines a YAML anchor, whose content is judged where an alias uses it.
 */
export function findUnknownKeyError(
  path: Path,
  value: unknown,
  knownKeys: string[],
  isTemplate: boolean,
): string | undefined {
  const [key, section, name] = [String(path.at(-1)), path.slice(0, -1).join('.'), path.join('.')];
  const isInAccessSection = ACCESS_SECTION.test(name);
  if (key === 'guardrails' && !isInAccessSection)
    return TOOL_GUARDRAIL.test(JSON.stringify(value)) ? UNSUPPORTED : undefined;
  if (TEAM_OR_USER_DEFAULTS.test(name)) return TEAM_RESTRICTION.test(JSON.stringify(value)) ? UNSUPPORTED : undefined;
  if (MODEL_KEY_PARAMETER.test(name)) return undefined;
  if (/^(?:agents|agent_list)\.\d+$/.test(section) && isIgnorableAgentField(key, value)) return undefined;

  const nearest = knownKeys.length > 0 ? closest(key, knownKeys) : '';
  if (distance(key.toLowerCase(), nearest) <= Math.min(2, key.length / 3))
    return `unknown setting. Did you mean ${nearest}?`;
  if (path[0] === 'toolgate') return `unknown setting. The settings here are ${knownKeys.join(', ')}.`;
  if (isTemplate && !isServerRestriction(key)) return undefined;
  if (isInAccessSection || name === 'general_settings.max_parallel_requests') return UNSUPPORTED;
  if (HARMLESS_SETTINGS.get(section)?.some((pattern) => pattern.test(key))) return undefined;
  if (OPT_IN_RESTRICTION.test(key) && isTurnedOff(value) && !isServerField(key)) return undefined;
  if (isServerRestriction(key) || (section === '' && isServerField(key)))
    return 'this setting belongs to one server. Indent it under that server.';
  if (hasAccessWord(key) || name === 'include') return UNSUPPORTED;
  if (containsServerSettings(value)) return 'unknown setting that holds server settings. Check its indentation.';
  return undefined;
}
