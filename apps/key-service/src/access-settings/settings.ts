import { AccessSettingsSchema, type AccessSettings } from '@toolgate/contracts/keys';

const FIELDS = AccessSettingsSchema.keyof().options;

/** Merges `sent` into `stored`. An undefined field keeps its stored value, and a null field is removed. */
export function mergeFields<Fields extends object>(stored: Fields | null | undefined, sent: Fields): Fields {
  const fields = { ...stored, ...Object.fromEntries(Object.entries(sent).filter(([, value]) => value !== undefined)) };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)) as Fields;
}

/** The sent fields, with defaults for those that are absent or null. */
export function applyDefaults<Fields extends object>(
  sent: Fields | null | undefined,
  defaults: NoInfer<Partial<Fields>>,
): Fields {
  return mergeFields(defaults as Fields, mergeFields(null, sent ?? ({} as Fields)));
}

/** Applies an update. The fields of `object_permission` are merged individually, like the top-level fields. */
export function mergeSettings(stored: AccessSettings, request: AccessSettings): AccessSettings {
  const sent: AccessSettings = Object.fromEntries(FIELDS.map((field) => [field, request[field]]));
  sent.object_permission = request.object_permission
    ? mergeFields(stored.object_permission, request.object_permission)
    : undefined;
  return mergeFields(stored, sent);
}

export function toSettingsResponse(settings: AccessSettings): AccessSettings {
  return Object.fromEntries(FIELDS.map((field) => [field, settings[field] ?? null]));
}

export function getUpdatedValue<Value>(sent: Value | undefined, stored: Value): Value {
  return sent === undefined ? stored : sent;
}
