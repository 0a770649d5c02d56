import { isFieldSet, UNENFORCED_FIELDS, type ModelGrant } from '@toolgate/contracts/keys';
import type { JsonObject } from '@toolgate/json';
import { parseModelList } from '@toolgate/policy';

export function getModelGrant(settings: JsonObject): ModelGrant {
  return {
    names: parseModelList(settings.models as string[] | undefined),
    unenforced: UNENFORCED_FIELDS.filter((field) => isFieldSet(settings[field])),
  };
}

export function getKeyModelGrant({
  modelSettings,
  allowedRoutes,
}: {
  modelSettings: JsonObject;
  allowedRoutes: string[];
}): ModelGrant {
  const grant = getModelGrant(modelSettings);
  return allowedRoutes.length === 0 || allowedRoutes.includes('llm_api_routes') ? grant : { ...grant, names: [] };
}
