import { TextSchema } from '@toolgate/contracts';
import { z } from 'zod';
import type { Section } from '../section.ts';

const IssuerSchema = z
  .url({ protocol: /^https?$/ })
  .regex(
    /^https:|^http:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:\/|$)/,
    'An issuer needs https, except on loopback',
  );

const ListSchema = z.union([TextSchema.transform((one) => [one]), z.array(TextSchema)]);

const ClaimSchema = z.string().min(1);

const SsoSchema = z.strictObject({
  issuer: IssuerSchema.describe('The OIDC issuer, exactly as its tokens name it'),
  audience: ListSchema.pipe(z.array(z.string().min(1)).min(1))
    .optional()
    .describe('A token must name one of these; by default `public_url`, with or without `/mcp`'),
  client_id: TextSchema.optional().describe("The console's client at the issuer"),
  client_secret: TextSchema.optional(),
  scopes: z.array(z.string()).default(['openid', 'email', 'profile']).describe('What clients ask the issuer for'),
  claims: z
    .strictObject({
      user_id: ClaimSchema.default('sub'),
      email: ClaimSchema.default('email'),
      name: ClaimSchema.default('name'),
      teams: ClaimSchema.default('groups'),
      roles: ClaimSchema.default('roles'),
    })
    .prefault({})
    .describe('Each is the name of a claim, or a dotted path to one'),
  roles: z
    .strictObject({ proxy_admin: ListSchema.default([]), proxy_admin_viewer: ListSchema.default([]) })
    .prefault({})
    .describe('The values of the roles claim that give each role'),
  create_users: z.boolean().default(true).describe('False admits only users that an admin has created'),
  key_refresh: z.coerce.number().min(1).max(86_400).default(300).describe('Seconds between reads of the signing keys'),
});
export type SsoSettings = z.infer<typeof SsoSchema>;

export const sso = { toolgate: { sso: SsoSchema.optional() } } satisfies Section;

interface SsoConfig {
  sso?: SsoSettings;
  public_url?: string;
}

/** The audience and the redirect address must not come from a request's Host header. */
export function requirePublicUrl(toolgate: SsoConfig, context: z.RefinementCtx): void {
  if (!toolgate.sso || toolgate.public_url) return;
  const message = 'Single sign-on needs the address at which clients reach the gateway';
  context.addIssue({ code: 'custom', path: ['public_url'], message });
}

export function getAudiences({ sso, public_url }: SsoConfig): string[] {
  return sso?.audience ?? ['/mcp', '', '/'].map((path) => `${public_url}${path}`);
}
