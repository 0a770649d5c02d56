import type { z } from 'zod';

/** One feature's settings, by the top-level key of the file that they sit under. */
export interface Section {
  root?: z.ZodRawShape;
  general?: z.ZodRawShape;
  litellm?: z.ZodRawShape;
  toolgate?: z.ZodRawShape;
}
