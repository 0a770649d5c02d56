import { z } from 'zod';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';

const StoredResponseSchema = z.object({
  owner: z.string(),
  id: z.string().describe('The id that the owner was given'),
});
export type StoredResponse = z.infer<typeof StoredResponseSchema>;

export const StoredResponseOperations = {
  keep: defineOperation({
    service: 'registry',
    name: 'responses.keep',
    summary: "Record the owner of a model's stored response, and the provider's id for it",
    access: 'service',
    request: StoredResponseSchema.extend({ providerId: z.string() }),
    response: EmptySchema,
  }),
  find: defineOperation({
    service: 'registry',
    name: 'responses.find',
    summary: "Return the provider's id for a response that belongs to this owner",
    access: 'service',
    request: StoredResponseSchema,
    response: z.object({ providerId: z.string().nullable() }),
  }),
  claimConversation: defineOperation({
    service: 'registry',
    name: 'responses.claim-conversation',
    summary: "Record the owner of a provider's conversation, unless it already has one",
    access: 'service',
    request: StoredResponseSchema,
    response: z.object({ isOwner: z.boolean() }),
  }),
};
