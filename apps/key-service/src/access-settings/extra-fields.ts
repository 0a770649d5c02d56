import { parseRequest, ToolgateError } from '@toolgate/contracts';
import {
  AccessSettingsSchema,
  findUnenforcedMetadata,
  HARMLESS_FIELDS,
  isFieldSet,
  MetadataSchema,
  MODEL_FIELDS,
  ModelListSchema,
  ObjectPermissionSchema,
  UNENFORCED_FIELDS,
  UNSUPPORTED_FIELDS,
} from '@toolgate/contracts/keys';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { pickModelSettings } from './key-defaults.ts';

const MAX_QUOTED_LENGTH = 100;
const MAX_TYPO_DISTANCE = 2;

export interface ExtraFields {
  modelSettings: JsonObject;
  warnings: string[];
}

function rejectField(field: string, reason: string): never {
  const param = field.slice(0, MAX_QUOTED_LENGTH);
  throw new ToolgateError('invalid_field', `${param}: ${reason}`, { param });
}

function describeUnknownField(field: string, schema: z.ZodObject): string {
  if (Object.hasOwn(ObjectPermissionSchema.shape, field))
    return `unknown field. Did you mean object_permission.${field}?`;
  if (Object.hasOwn(AccessSettingsSchema.shape, field)) return 'this route does not accept this field';
  const name = field.slice(0, MAX_QUOTED_LENGTH).toLowerCase();
  const nearest = name === 'expires' ? 'duration' : closest(name, [...Object.keys(schema.shape), ...MODEL_FIELDS]);
  const isTypo = name === 'expires' || distance(name, nearest) <= MAX_TYPO_DISTANCE;
  return isTypo ? `unknown field. Did you mean ${nearest}?` : 'unknown field. /docs lists the fields of this route.';
}

/** Classifies each field that `schema` lacks as a model setting or a harmless field, and rejects any other. */
export function classifyExtraFields(request: JsonObject, schema: z.ZodObject): ExtraFields {
  const warnings: string[] = [];
  for (const [field, value] of Object.entries(request)) {
    if (Object.hasOwn(schema.shape, field) || MODEL_FIELDS.includes(field) || value === null) continue;
    const alternative = UNSUPPORTED_FIELDS.get(field);
    if (HARMLESS_FIELDS.includes(field)) warnings.push(`${field} has no effect in Toolgate.`);
    else if (alternative === undefined) rejectField(field, describeUnknownField(field, schema));
    else if (isFieldSet(value)) rejectField(field, `Toolgate does not implement this field. ${alternative}`);
  }
  if (isJsonObject(request.object_permission) && isFieldSet(request.object_permission.blocked_tools)) {
    rejectField('object_permission.blocked_tools', 'Toolgate does not implement this field. Use mcp_tool_permissions.');
  }
  const modelSettings = pickModelSettings(request);
  parseRequest(z.object({ 'model settings': MetadataSchema }), { 'model settings': modelSettings });
  parseRequest(z.object({ models: ModelListSchema.nullish() }), modelSettings);
  return { modelSettings, warnings };
}

export function rejectUnenforcedMetadata(metadata: JsonObject | null | undefined, stored: JsonObject): void {
  const field = findUnenforcedMetadata(metadata, stored);
  if (field) rejectField(`metadata.${field}`, `Toolgate enforces nothing in metadata. Send ${field} at the top level.`);
}

export function rejectUserModelLimits(modelSettings: JsonObject): void {
  const field = ['models', ...UNENFORCED_FIELDS].find((name) => isFieldSet(modelSettings[name]));
  if (field) rejectField(field, 'users have no grants or limits. Set it on a key or team.');
}
