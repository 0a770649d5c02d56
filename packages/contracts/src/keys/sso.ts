import { z } from 'zod';
import { EmptySchema } from '../fields.ts';
import { defineOperation } from '../operation.ts';
import { FlowCallbackSchema, FlowStartSchema } from './oauth.ts';

const SignInSchema = z.object({
  access_token: z.string(),
  expires_in: z.number().optional(),
  renewal: z.string().optional().describe('The encrypted refresh token, if the issuer returned one'),
});
export type SignIn = z.infer<typeof SignInSchema>;

/** The console's OIDC sign-in flow. The gateway serves it under `/sso`, without authentication. */
export const SsoOperations = {
  start: defineOperation({
    service: 'keys',
    name: 'sso.start',
    summary: 'Begin to sign in at the issuer',
    access: 'service',
    request: EmptySchema,
    response: FlowStartSchema,
  }),
  finish: defineOperation({
    service: 'keys',
    name: 'sso.finish',
    summary: "Exchange the issuer's authorization code for an access token",
    access: 'service',
    request: FlowCallbackSchema,
    response: SignInSchema,
  }),
  renew: defineOperation({
    service: 'keys',
    name: 'sso.renew',
    summary: 'Get the next access token',
    access: 'service',
    request: z.object({ renewal: z.string() }),
    response: SignInSchema,
  }),
};
