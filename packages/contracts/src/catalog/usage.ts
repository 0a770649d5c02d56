import { z } from 'zod';
import { CallRecordSchema } from '../call-record.ts';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

const UsageRecordSchema = CallRecordSchema.extend({
  rootId: z.string(),
  scope: z.string().describe('The learning scope of the caller'),
});

export const UsageOperations = {
  record: defineOperation({
    service: 'catalog',
    name: 'usage.record',
    summary: 'Learn from a batch of calls',
    access: 'service',
    request: z.object({ calls: z.array(UsageRecordSchema) }),
    response: EmptySchema,
  }),
};
