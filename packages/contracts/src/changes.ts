import { z } from 'zod';
import { defineOperation, defineTopic, type Operation, type Topic } from './operation.ts';

const CHANGE_FEEDS = ['keys', 'catalog', 'registry'] as const;
export type ChangeFeedName = (typeof CHANGE_FEEDS)[number];

const ChangeSchema = z.object({
  seq: z.number().int(),
  tags: z.array(z.string()).describe('What changed, each as `<kind>:<id>`, such as `team:sales`'),
});
export type Change = z.infer<typeof ChangeSchema>;

const ChangesRequestSchema = z.object({ after: z.number().int().nullable() });
const ChangesResponseSchema = z.object({
  head: z.number().int(),
  changes: z
    .array(ChangeSchema)
    .nullable()
    .describe('Null when the changes are no longer retained: invalidate every cache'),
});

function defineChangesOperation(
  service: ChangeFeedName,
): Operation<typeof ChangesRequestSchema, typeof ChangesResponseSchema> & { access: 'service' } {
  return defineOperation({
    service,
    name: 'changes.since',
    summary: 'List the changes after a sequence number',
    access: 'service',
    request: ChangesRequestSchema,
    response: ChangesResponseSchema,
    timeoutMs: 3_000,
  });
}

export const ChangeOperations = {
  keys: defineChangesOperation('keys'),
  catalog: defineChangesOperation('catalog'),
  registry: defineChangesOperation('registry'),
};

export function createChangeTopic(feed: ChangeFeedName): Topic<Change> {
  return defineTopic(`changes.${feed}`, ChangeSchema);
}
