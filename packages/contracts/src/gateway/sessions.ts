import type { JsonObject } from '@toolgate/json';
import { z } from 'zod';
import { JsonObjectSchema } from '../fields.ts';
import { defineTopic, type Topic } from '../operation.ts';

/** Carries a JSON-RPC message of a legacy MCP client from the replica that received it to the one that runs the request. */
export function createSessionTopic(nonce: string): Topic<JsonObject> {
  return defineTopic(`sessions.${nonce}`, JsonObjectSchema);
}

const SessionUpdateSchema = z.object({
  nonce: z.string(),
  rootId: z.string().default(''),
  logLevel: z.string().optional(),
  subscribe: z.string().optional(),
  unsubscribe: z.string().optional(),
  ended: z.boolean().optional(),
});
export type SessionUpdate = z.infer<typeof SessionUpdateSchema>;

/** Session state that changes after the signed session id is issued. Every gateway replica keeps a copy. */
export const SESSION_UPDATES = defineTopic('session-updates', SessionUpdateSchema);
