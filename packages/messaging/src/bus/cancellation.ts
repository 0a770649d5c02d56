import { defineTopic } from '@toolgate/contracts';
import { z } from 'zod';

/** Every replica receives it, and the one that is running request `id` aborts it. */
export const CANCELLATIONS = defineTopic('cancel', z.object({ id: z.string() }));
