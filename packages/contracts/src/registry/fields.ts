import { z } from 'zod';
import { CountSchema } from '../fields.ts';

export const MAX_LABEL_LENGTH = 256;

/** Text that is safe in a table, a URL segment and a log line. */
export const LabelSchema = z
  .string()
  .trim()
  .min(1)
  .max(MAX_LABEL_LENGTH)
  .refine((text) => text.isWellFormed() && !/\p{Cc}/u.test(text), 'must not hold control characters');

export const searchShape = {
  query: z.string().optional().describe('Rank by this text, and add `search_score`'),
  top_k: CountSchema.pipe(z.int().min(1).max(100)).default(5),
};
