import { z } from 'zod';
import { CountSchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { NameSchema } from './access.ts';
import { CallRecordSchema } from '../call-record.ts';
import { KeyReferenceSchema } from './keys.ts';

const period = {
  since: TimestampSchema.optional(),
  until: TimestampSchema.optional(),
};
const limit = CountSchema.min(1).max(1_000).default(100);
const next_cursor = z.string().nullable().describe('Send it as `cursor` for the next, older page');
const outcome = CallRecordSchema.shape.outcome;

const AuditEntrySchema = z.object({
  id: z.string(),
  at: TimestampSchema,
  action: z.string(),
  target: z.string(),
  actor_key: z.string().nullable().describe('A hash; null when Toolgate itself made the change'),
  actor_user_id: z.string().nullable(),
  address: z.string().nullable(),
  request_id: z.string().nullable(),
  detail: z.unknown(),
});

const LoggedCallSchema = z.object({
  id: z.string(),
  at: TimestampSchema,
  request_id: z.string(),
  token: z.string().describe("The key's hash"),
  key_alias: z.string().nullable(),
  user_id: z.string().nullable(),
  team_id: z.string().nullable(),
  address: z.string(),
  server_id: z.string().nullable(),
  tool: z.string(),
  outcome,
  code: z.string().nullable(),
  duration_ms: z.number(),
  arguments: z.string().nullable().describe('JSON, only under `toolgate.audit.record_payloads`'),
  result: z.string().nullable(),
});

const CallAggregateSchema = z.object({
  calls: z.int(),
  errors: z.int().describe('Calls that ended as `tool_error`, `invalid` or `failed`'),
  denied: z.int(),
  mean_ms: z.number(),
  max_ms: z.number(),
});
export type CallAggregate = z.infer<typeof CallAggregateSchema>;

export const AuditOperations = {
  changes: defineOperation({
    service: 'keys',
    name: 'audit.changes',
    summary: 'List management changes, newest first',
    access: 'viewer',
    request: z.object({
      ...period,
      action: NameSchema.optional().describe('An action or its start, such as `key.` or `team.update`'),
      target: NameSchema.optional().describe('Such as `key:<hash>` or `team:<id>`'),
      actor_key: KeyReferenceSchema.optional(),
      actor_user_id: NameSchema.optional(),
      limit,
      cursor: z
        .string()
        .regex(/^\d{1,18}$/, 'Invalid input: expected a next_cursor')
        .optional(),
    }),
    response: z.object({ entries: z.array(AuditEntrySchema), next_cursor }),
    http: [{ method: 'GET', path: '/audit' }],
  }),
  calls: defineOperation({
    service: 'keys',
    name: 'audit.calls',
    summary: 'List calls and denials, newest first; a non-admin sees those of the calling key',
    access: 'key',
    request: z.object({
      ...period,
      key: KeyReferenceSchema.optional(),
      user_id: NameSchema.optional(),
      team_id: NameSchema.optional(),
      server_id: NameSchema.optional(),
      tool: NameSchema.optional(),
      outcome: z
        .string()
        .transform((text) => text.split(','))
        .pipe(z.array(outcome))
        .optional()
        .describe(`Any of ${outcome.options.join(', ')}, separated by commas`),
      request_id: NameSchema.optional(),
      limit,
      cursor: z
        .string()
        .regex(/^\d{1,14}_[\w-]+$/, 'Invalid input: expected a next_cursor')
        .optional(),
    }),
    response: z.object({ calls: z.array(LoggedCallSchema), next_cursor }),
    http: [{ method: 'GET', path: '/audit/calls' }],
  }),
  statistics: defineOperation({
    service: 'keys',
    name: 'audit.statistics',
    summary:
      'Count calls over time and by tool, by default for the last day; for a non-admin, those of the calling key',
    access: 'key',
    request: z.object({
      ...period,
      key: KeyReferenceSchema.optional(),
      bucket_minutes: CountSchema.min(1).max(44_640).default(60),
      server_id: NameSchema.optional(),
      top: CountSchema.max(100).default(10),
    }),
    response: z.object({
      total: CallAggregateSchema,
      buckets: z
        .array(CallAggregateSchema.extend({ start: TimestampSchema }))
        .describe('Oldest first, empty ones included'),
      top_tools: z.array(CallAggregateSchema.extend({ tool: z.string() })),
    }),
    http: [{ method: 'GET', path: '/audit/statistics' }],
  }),
};
