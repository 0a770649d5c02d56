import { upstreamLimitsShape as limits } from '@toolgate/contracts/executor';
import { z } from 'zod';
import type { Section } from '../section.ts';

export const upstreams = {
  root: {},
  general: {},
  litellm: {},
  toolgate: {
    upstreams: z
      .strictObject({
        timeout: limits.timeout.default(60),
        max_duration: limits.max_duration.default(1_800),
        connect_timeout: limits.connect_timeout.default(30),
        idle_expiry: limits.idle_expiry.default(900),
        max_sessions: limits.max_sessions.default(1_000),
        max_processes: limits.max_sessions
          .optional()
          .describe(
            'The default `max_sessions` of a stdio server. When unset it is 32, and more idle processes are kept while memory is available',
          ),
        max_concurrent_requests: limits.max_concurrent_requests.default(512),
        max_queued_requests: limits.max_queued_requests.default(1_024),
        question_timeout: limits.timeout
          .default(600)
          .describe('Seconds that a user has to respond to an input request'),
        validation_timeout: limits.timeout.default(2).describe('Seconds that checking one call may take'),
        ca_file: z.string().optional().describe("A PEM file of certificates to trust besides the system's"),
      })
      .prefault({}),
  },
} satisfies Section;
