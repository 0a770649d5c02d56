import { z } from 'zod';
import { CallRecordSchema } from '../call-record.ts';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

/** A recorded payload is cut to this many characters. */
export const MAX_RECORDED_PAYLOAD = 2_000;

export const CallLogOperations = {
  record: defineOperation({
    service: 'keys',
    name: 'calls.record',
    summary: 'Store a batch of call records',
    access: 'service',
    request: z.object({ calls: z.array(CallRecordSchema) }),
    response: EmptySchema,
  }),
};
