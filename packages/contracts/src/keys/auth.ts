import { z } from 'zod';
import { ErrorBodySchema } from '../errors.ts';
import { defineOperation } from '../operation.ts';
import { PrincipalSchema } from '../principal.ts';

const tags = z.array(z.string()).describe('A change with any of these tags invalidates the result');

const AuthResultSchema = z.discriminatedUnion('valid', [
  z.object({
    valid: z.literal(true),
    principal: PrincipalSchema,
    tags,
    ttlMs: z.number().optional().describe('It is also stale after this long'),
  }),
  z.object({
    valid: z.literal(false),
    error: ErrorBodySchema,
    owner: PrincipalSchema.pick({ id: true, userId: true, teamId: true })
      .optional()
      .describe('Set when the key exists'),
    tags,
  }),
]);
export type AuthResult = z.infer<typeof AuthResultSchema>;

export const AuthOperations = {
  verify: defineOperation({
    service: 'keys',
    name: 'auth.verify',
    summary: 'Resolve a key to a principal, or return why it is rejected',
    access: 'service',
    request: z.object({ key: z.string() }),
    response: AuthResultSchema,
    timeoutMs: 10_000,
  }),
  principal: defineOperation({
    service: 'keys',
    name: 'auth.principal',
    summary: "Look a key up by its hash, for an admin who asks on that key's behalf. This authenticates nobody",
    access: 'service',
    request: z.object({ keyId: z.string() }),
    response: AuthResultSchema,
    timeoutMs: 10_000,
  }),
};
