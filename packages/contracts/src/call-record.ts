import { z } from 'zod';

export const CallRecordSchema = z.object({
  id: z.string().describe('A UUID, so that a batch sent twice is stored once'),
  at: z.number().describe('Milliseconds since 1970'),
  requestId: z.string(),
  keyId: z.string(),
  userId: z.string().nullable(),
  teamId: z.string().nullable(),
  address: z.string(),
  serverId: z.string().nullable(),
  tool: z
    .string()
    .describe(
      'The name that search shows, or the name as sent when it resolved to nothing. Empty when the key itself was rejected',
    ),
  outcome: z.enum(['ok', 'tool_error', 'invalid', 'denied', 'cancelled', 'failed']),
  code: z.string().nullable().describe('The error code, when the call ended in one'),
  durationMs: z.number(),
  arguments: z.string().optional().describe('As JSON, only under `toolgate.audit.record_payloads`'),
  result: z.string().optional(),
});
export type CallRecord = z.infer<typeof CallRecordSchema>;
