import { z } from 'zod';
import { EmptySchema, TimestampSchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { NameSchema } from './access.ts';
import { FlowCallbackSchema, FlowStartSchema } from './oauth.ts';

/** Whether each caller authenticates to the server with their own OAuth account. */
export function usesConnectedAccounts(server: { oauth2_flow?: string; url?: string }): boolean {
  return server.oauth2_flow === 'authorization_code' && server.url !== undefined;
}

/** The change tag that is published when `userId` connects or disconnects an account. */
export function getAccountsTag(userId: string): string {
  return `accounts:${userId}`;
}

const ConnectionSchema = z.object({
  server_id: z.string(),
  server_name: z.string(),
  description: z.string().nullable(),
  connected_at: TimestampSchema.nullable().describe('Null while no account is connected'),
  scopes: z.array(z.string()),
});
export type ConnectionView = z.infer<typeof ConnectionSchema>;

const AccountServerSchema = z.object({
  name: z.string(),
  id: z.string(),
  url: z.string().optional(),
  client_id: z.string().optional(),
  client_secret: z.string().optional(),
});
export type AccountServer = z.infer<typeof AccountServerSchema>;

const AccountTokenSchema = z.object({
  accessToken: z.string(),
  renewAt: z.number().nullable().describe('Milliseconds since 1970; request a new token after this time'),
});
export type AccountToken = z.infer<typeof AccountTokenSchema>;

export const ConnectionOperations = {
  list: defineOperation({
    service: 'keys',
    name: 'connections.list',
    summary: "List the servers that act as a person, and which of them the caller's user has connected",
    access: 'key',
    request: EmptySchema,
    response: z.array(ConnectionSchema),
    http: [{ method: 'GET', path: '/v1/connections' }],
  }),
  start: defineOperation({
    service: 'keys',
    name: 'connections.start',
    summary: "Begin to connect the caller's own account on a server",
    access: 'key',
    request: z.object({
      server_id: NameSchema,
      user_id: NameSchema.optional().describe('The user that a link was made for. Any other user is rejected'),
    }),
    response: FlowStartSchema,
    http: [{ method: 'POST', path: '/v1/connections/start' }],
  }),
  finish: defineOperation({
    service: 'keys',
    name: 'connections.finish',
    summary: "Connect the account with the provider's callback. Only the user who started the flow may",
    access: 'key',
    request: FlowCallbackSchema,
    response: ConnectionSchema,
    http: [{ method: 'POST', path: '/v1/connections/finish' }],
  }),
  end: defineOperation({
    service: 'keys',
    name: 'connections.end',
    summary: "Delete the caller's account on a server, and ask its provider to revoke the tokens",
    access: 'key',
    request: z.object({ server_id: NameSchema }),
    response: z.object({ revoked: z.boolean().describe('Whether the provider confirmed it') }),
    http: [{ method: 'DELETE', path: '/v1/connections/:server_id' }],
  }),
  getFingerprint: defineOperation({
    service: 'keys',
    name: 'connections.stamp',
    summary: 'Return a value that changes when a user connects or disconnects an account',
    access: 'service',
    request: z.object({ userId: z.string() }),
    response: z.string(),
  }),
  token: defineOperation({
    service: 'keys',
    name: 'connections.token',
    summary: "Return a user's access token for a server, refreshed if it is due; null when they have none",
    access: 'service',
    request: z.object({
      userId: z.string(),
      connectionScopeId: z.string(),
      server: AccountServerSchema,
      rejectedToken: z.string().optional().describe('An access token that the server rejected with 401'),
    }),
    response: AccountTokenSchema.nullable(),
  }),
};
