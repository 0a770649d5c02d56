import type { Config } from '@toolgate/config';
import { isFieldSet, MODEL_FIELDS, UNENFORCED_FIELDS } from '@toolgate/contracts/keys';
import type { JsonObject } from '@toolgate/json';
import type { BoundAccessSettings } from '@toolgate/policy';
import { applyDefaults, mergeSettings } from './settings.ts';

export type KeyGenerationConfig = Pick<
  Config['litellm_settings'],
  'default_key_generate_params' | 'upperbound_key_generate_params'
>;

/** The grants and limits of an access token, which has no stored key. */
export function getSignedInAccess({ litellm_settings: litellm }: Config): BoundAccessSettings {
  const defaults = { ...litellm.upperbound_key_generate_params, ...litellm.default_key_generate_params };
  return { settings: mergeSettings({}, defaults), serverBindings: [] };
}

export function pickModelSettings(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([field]) => MODEL_FIELDS.includes(field)));
}

/**
 * Adds the configured model settings to those of a new key. A configured budget or token limit also replaces an unset
 * value such as `false` or `[]`, so that a request cannot opt out of it.
 */
export function applyModelDefaults(modelSettings: JsonObject, config: KeyGenerationConfig): JsonObject {
  const defaults = pickModelSettings(config.default_key_generate_params);
  const upperBounds = pickModelSettings(config.upperbound_key_generate_params);
  const merged = applyDefaults(modelSettings, defaults);
  for (const field of UNENFORCED_FIELDS) {
    const limit = [merged[field], defaults[field], upperBounds[field]].find(isFieldSet);
    if (limit !== undefined) merged[field] = limit;
  }
  return merged;
}
