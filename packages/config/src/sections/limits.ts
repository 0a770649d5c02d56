import { CountSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

const MIB = 1024 * 1024;
const LimitSchema = CountSchema.min(1);

export const limits = {
  toolgate: {
    limits: z
      .strictObject({
        request_bytes: LimitSchema.default(16 * MIB),
        result_bytes: LimitSchema.default(32 * MIB),
        json_depth: LimitSchema.max(1_000).default(128),
        json_values: LimitSchema.default(200_000).describe('Values and property names in the JSON of one request'),
        request_buffer_bytes: LimitSchema.default(128 * MIB).describe('Memory for request bodies on each gateway'),
        unsent_bytes: LimitSchema.default(512 * MIB).describe(
          'Response bytes that clients have not read, on each gateway',
        ),
        write_timeout: LimitSchema.max(86_400)
          .default(30)
          .describe('Seconds that a client may read nothing of a response'),
        query_characters: LimitSchema.default(32_000),
        tools_per_server: LimitSchema.default(50_000),
        skill_files: LimitSchema.default(512),
        skill_bytes: LimitSchema.default(16 * MIB),
        requests_in_flight: LimitSchema.default(10_000).describe('For each service; one root key may use half'),
      })
      .prefault({}),
  },
} satisfies Section;
