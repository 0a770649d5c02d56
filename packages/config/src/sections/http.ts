import { AddressRangeSchema, CountSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '127.0.0.0/8', '::1/128', 'fc00::/7'];

const HttpUrlSchema = z.url({ protocol: /^https?$/ });

export const http = {
  general: {
    use_x_forwarded_for: z.boolean().default(true),
    mcp_trusted_proxy_ranges: z.array(AddressRangeSchema).default([]),
    mcp_xff_num_trusted_hops: CountSchema.min(1).optional(),
    mcp_internal_ip_ranges: z
      .array(AddressRangeSchema)
      .default([])
      .transform((ranges) => (ranges.length > 0 ? ranges : PRIVATE_RANGES)),
  },
  toolgate: {
    public_url: HttpUrlSchema.transform((url) => url.replace(/\/$/, ''))
      .optional()
      .describe('The address at which clients reach the gateway'),
    allowed_origins: z
      .array(HttpUrlSchema.transform((url) => new URL(url).origin))
      .default([])
      .describe('Other web origins whose pages may call the gateway'),
  },
} satisfies Section;
