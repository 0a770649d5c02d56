import { defineTopic } from '@toolgate/contracts';
import { z } from 'zod';

const SumsSchema = z.object({
  calls: z.number(),
  answered: z.number(),
  succeeded: z.number(),
  totalMs: z.number(),
  sampled: z.number().describe('The calls that affect ranking, which are capped per root key'),
  sampledOk: z.number(),
  sampledMs: z.number().describe('Of the sampled calls that succeeded'),
});
const TotalsSchema = SumsSchema.extend({ scope: z.string(), toolId: z.string() });
export type Totals = z.infer<typeof TotalsSchema>;

export const SUM_FIELDS = SumsSchema.keyof().options;

export function createEmptyTotals(scope: string, toolId: string): Totals {
  return { scope, toolId, calls: 0, answered: 0, succeeded: 0, totalMs: 0, sampled: 0, sampledOk: 0, sampledMs: 0 };
}

const TransitionSchema = z.object({ scope: z.string(), toolId: z.string(), next: z.string(), weight: z.number() });
export type Transition = z.infer<typeof TransitionSchema>;

const FeedbackSampleSchema = z.object({ scope: z.string(), keyId: z.string(), query: z.string(), id: z.string() });

/**
 * The replica that stores a batch of calls publishes the deltas. A replica that misses some recovers at its next
 * reload.
 */
export const USAGE_OBSERVED = defineTopic(
  'catalog.usage',
  z.object({ totals: z.array(TotalsSchema), transitions: z.array(TransitionSchema) }),
);
export const FEEDBACK_RECORDED = defineTopic('catalog.lessons', z.array(FeedbackSampleSchema));
