import { z } from 'zod';
import type { Section } from '../section.ts';

export const observability = {
  root: {},
  general: {},
  litellm: {},
  toolgate: {
    critical_servers: z.array(z.string()).default([]).describe('Servers whose outage should raise an alert'),
    trace_sample_ratio: z
      .number()
      .min(0)
      .max(1)
      .default(1)
      .describe('The share of requests that are traced, of those that bring no trace; read at start'),
  },
} satisfies Section;
