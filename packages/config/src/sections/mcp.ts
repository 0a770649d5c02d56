import { CountSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

const DAY_SECONDS = 86_400;
const LimitSchema = CountSchema.min(1);

export const mcp = {
  root: {},
  general: {
    mcp_allowed_clients: z
      .array(z.strictObject({ alias: z.string().min(1), value: z.string().min(1) }))
      .optional()
      .describe('The only client applications that may use tools'),
    mcp_client_id_header: z.string().optional().describe('The header that identifies a client application'),
    litellm_jwtauth: z
      .strictObject({
        mcp_client_id_jwt_field: z.string().optional().describe('The claim that identifies a client application'),
      })
      .prefault({}),
    mcp_require_explicit_server_scope: z.boolean().default(false).describe('Reject requests that name no server'),
  },
  litellm: {},
  toolgate: {
    mcp: z
      .strictObject({
        keep_alive: LimitSchema.max(DAY_SECONDS).default(15).describe('Seconds between heartbeats on a stream'),
        question_timeout: LimitSchema.max(DAY_SECONDS)
          .default(600)
          .describe('Seconds that a legacy client has to respond to an input request'),
        question_rounds: LimitSchema.default(16).describe('Rounds of input requests in one call of a legacy client'),
        streams: LimitSchema.default(20_000).describe('Notification streams on each gateway'),
        streams_per_key: LimitSchema.default(1_000).describe("One key's notification streams on each gateway"),
        subscriptions_per_key: LimitSchema.default(1_000).describe('Resource subscriptions of one key on each gateway'),
        stream_backlog_bytes: LimitSchema.default(64 * 1024 * 1024).describe(
          'How far a client may fall behind before its stream is closed',
        ),
      })
      .prefault({}),
  },
} satisfies Section;
