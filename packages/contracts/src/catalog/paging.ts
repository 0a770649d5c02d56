import { z } from 'zod';
import { CountSchema } from '../fields.ts';

export const pageShape = {
  page: CountSchema.min(1).max(1_000_000).default(1),
  size: CountSchema.min(1).max(500).default(50),
};

export const pageTotalsShape = { total_count: z.int(), current_page: z.int(), total_pages: z.int() };

/** An id or a name to look up. Postgres text cannot hold NUL. */
export const ReferenceSchema = z.string().regex(/^[^\0]+$/, 'Expected a name or an id');
