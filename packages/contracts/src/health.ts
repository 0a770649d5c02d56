import { z } from 'zod';
import { EmptySchema } from './fields.ts';
import { defineOperation, type Operation, type ServiceName } from './operation.ts';

const ReadinessSchema = z.object({ ready: z.boolean() });

function defineReadinessOperation(
  service: ServiceName,
): Operation<typeof EmptySchema, typeof ReadinessSchema> & { access: 'service' } {
  return defineOperation({
    service,
    name: 'ready',
    summary: 'Report whether the service can serve requests',
    access: 'service',
    request: EmptySchema,
    response: ReadinessSchema,
    timeoutMs: 2_000,
  });
}

export const HealthOperations = {
  keys: defineReadinessOperation('keys'),
  catalog: defineReadinessOperation('catalog'),
  registry: defineReadinessOperation('registry'),
  executor: defineReadinessOperation('executor'),
};
