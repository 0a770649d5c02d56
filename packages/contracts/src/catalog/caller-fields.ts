import { z } from 'zod';

export const scope = z.array(z.string()).optional().describe("Servers or access groups that narrow the key's own");

export const callerHeaders = z
  .record(z.string(), z.string())
  .optional()
  .describe("The caller's headers, in lower case and without its key, for servers that forward some");

/** The caller whose credential is used to list a server that has per-credential tool lists. */
export const ListingCallerSchema = z.object({
  keyId: z.string(),
  rootId: z.string(),
  userId: z.string().nullable(),
  connectionScopeId: z.string().optional(),
  headers: callerHeaders,
});
