import { AddressRangeSchema, CountSchema, TextSchema } from '@toolgate/contracts';
import {
  AccessSettingsSchema,
  DurationSchema,
  findUnenforcedMetadata,
  isFieldSet,
  LimitValueSchema,
  MetadataSchema,
  ModelListSchema,
  NameSchema,
  ObjectPermissionSchema,
  UNENFORCED_FIELDS,
} from '@toolgate/contracts/keys';
import { z } from 'zod';
import type { Section } from '../section.ts';

const boundsShape = {
  duration: DurationSchema.optional(),
  rpm_limit: LimitValueSchema.optional(),
  max_parallel_requests: LimitValueSchema.optional(),
};

const unenforcedShape = {
  ...Object.fromEntries(
    UNENFORCED_FIELDS.map((field) => [
      field,
      z.unknown().optional().describe('A key with this setting may not use models'),
    ]),
  ),
  max_budget: z.coerce.number().optional().describe('A key with a budget may not use models'),
};

const DaysSchema = z.coerce.number().positive().max(36_500);

export const access = {
  root: {},
  general: {
    master_key: TextSchema.pipe(z.string().min(1)).optional(),
    allowed_ips: z.array(AddressRangeSchema.or(z.literal('bus'))).default([]),
    require_key_mcp_access_defined: z.boolean().default(false).describe("A key never inherits its team's servers"),
  },
  litellm: {
    default_key_generate_params: z
      .strictObject({
        ...AccessSettingsSchema.omit({ scopes: true }).shape,
        ...boundsShape,
        ...unenforcedShape,
        object_permission: ObjectPermissionSchema.refine(({ blocked_tools }) => !isFieldSet(blocked_tools), {
          path: ['blocked_tools'],
          error: 'Toolgate does not implement this setting. Use mcp_tool_permissions',
        }).nullish(),
        models: ModelListSchema.optional(),
        user_id: NameSchema.optional(),
        team_id: NameSchema.optional(),
        metadata: MetadataSchema.refine((metadata) => !findUnenforcedMetadata(metadata), {
          error: ({ input }) =>
            `Toolgate does not enforce ${findUnenforcedMetadata(MetadataSchema.parse(input))} in metadata`,
        }).optional(),
      })
      .prefault({}),
    upperbound_key_generate_params: z.strictObject({ ...boundsShape, ...unenforcedShape }).prefault({}),
  },
  toolgate: {
    auth: z
      .strictObject({
        max_stale: z.coerce.number().min(2).default(5).describe('Maximum age, in seconds, of cached access data'),
        max_child_duration: DurationSchema.default('24h'),
        max_child_keys: CountSchema.default(1_000).describe('Live descendants of one key'),
      })
      .prefault({}),
    audit: z
      .strictObject({
        change_retention_days: DaysSchema.default(365),
        call_retention_days: DaysSchema.default(30),
        record_payloads: z
          .boolean()
          .default(false)
          .describe("Also store the start of each call's arguments and result"),
      })
      .prefault({}),
  },
} satisfies Section;
