import { z } from 'zod';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { LimitSchema } from '../principal.ts';

/** A concurrency slot expires unless it is renewed within this time, so a crashed process leaks no slot. */
export const LEASE_MS = 15_000;

/** Limits of agents and servers are counted like those of keys, but are not part of a principal. */
const CountedLimitSchema = LimitSchema.extend({
  level: z.enum([...LimitSchema.shape.level.options, 'agent', 'mcp_server']),
});

const lease = z.string().describe('Names the request that holds the slots');
const LeaseSchema = z.object({ lease, limitSubjects: z.array(z.string()) });

export const LimitOperations = {
  acquire: defineOperation({
    service: 'keys',
    name: 'limits.acquire',
    summary: 'Count a request against all of its limits, or reject it without counting',
    access: 'service',
    request: z.object({ lease, limits: z.array(CountedLimitSchema) }),
    response: EmptySchema,
    timeoutMs: 10_000,
  }),
  check: defineOperation({
    service: 'keys',
    name: 'limits.check',
    summary: 'Reject a request if one of these per-minute limits is exhausted, without counting it',
    access: 'service',
    request: z.object({ limits: z.array(CountedLimitSchema) }),
    response: EmptySchema,
    timeoutMs: 10_000,
  }),
  renew: defineOperation({
    service: 'keys',
    name: 'limits.renew',
    summary: 'Renew the concurrency slots of a running request',
    access: 'service',
    request: LeaseSchema,
    response: EmptySchema,
    timeoutMs: 5_000,
  }),
  release: defineOperation({
    service: 'keys',
    name: 'limits.release',
    summary: 'Release the concurrency slots of a request',
    access: 'service',
    request: LeaseSchema,
    response: EmptySchema,
    timeoutMs: 2_000,
  }),
};
