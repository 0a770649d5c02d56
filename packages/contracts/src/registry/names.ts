import { z } from 'zod';
import { defineOperation } from '../operation.ts';

const NamesSchema = z.object({ agents: z.array(z.string()), skills: z.array(z.string()) });

export const RegistryNameOperations = {
  unknown: defineOperation({
    service: 'registry',
    name: 'names.unknown',
    summary: 'Return the ids and names that match no agent or skill',
    access: 'service',
    request: NamesSchema,
    response: NamesSchema,
    timeoutMs: 5_000,
  }),
};
