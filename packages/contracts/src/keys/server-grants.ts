import { z } from 'zod';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

export const ServerGrantOperations = {
  remove: defineOperation({
    service: 'keys',
    name: 'server-grants.remove',
    summary: 'Remove a server from the grants of every key, child key and team',
    access: 'service',
    request: z.object({ id: z.string(), name: z.string(), alias: z.string().optional() }),
    response: EmptySchema,
  }),
  move: defineOperation({
    service: 'keys',
    name: 'server-grants.move',
    summary: "Move a server's grants, restrictions and connected accounts to its new id",
    access: 'service',
    request: z.object({ oldId: z.string(), newId: z.string() }),
    response: EmptySchema,
  }),
};
