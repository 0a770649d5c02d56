import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { exportJWK, generateKeyPair, importJWK, SignJWT, type JWK, type JWTPayload } from 'jose';
import type { ClientMetadata, Configuration, default as Provider } from 'oidc-provider';

const LOGIN_PAGE =
  '<!doctype html><title>Log in</title><form method="post"><label>Login <input name="login"></label><button>Log in</button></form>';
const HOUR_SECONDS = 3_600;

async function generateSigningKey(): Promise<JWK> {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  return { ...(await exportJWK(privateKey)), kid: randomUUID(), alg: 'RS256' };
}

/** oidc-provider on loopback, with a login page that takes any name. It rotates refresh tokens and revokes a grant whose token is reused. */
export class IdentityProvider {
  url = '';
  /** While set, every connection is dropped. */
  isDown = false;
  /** Delays each response, so that requests from several replicas overlap. */
  latencyMs = 0;
  /** The lifetime of the access tokens that it issues from now on. */
  tokenSeconds = HOUR_SECONDS;
  /** By login, the further claims of a person's access tokens. */
  readonly claims: Record<string, JWTPayload> = {};
  readonly counts = { refreshes: 0, registrations: 0 };
  private readonly server = createServer((request, response) => void this.handleRequest(request, response));
  private readonly grants: { login: string; id: string }[] = [];
  private provider!: Provider;
  private keys: JWK[] = [];
  private clients: ClientMetadata[] = [];

  static async start(): Promise<IdentityProvider> {
    const started = new IdentityProvider();
    await once(started.server.listen(0, '127.0.0.1'), 'listening');
    started.url = `http://127.0.0.1:${(started.server.address() as AddressInfo).port}`;
    await started.rotateKey();
    return started;
  }

  async setClients(clients: ClientMetadata[]): Promise<void> {
    this.clients = clients.map((client) => ({ grant_types: ['authorization_code', 'refresh_token'], ...client }));
    await this.rebuild();
  }

  /** Signs with a new key from now on. */
  async rotateKey({ withdrawOld = false } = {}): Promise<void> {
    this.keys = [await generateSigningKey(), ...(withdrawOld ? [] : this.keys)];
    await this.rebuild();
  }

  /** An access token with exactly these claims, and no login. */
  async sign(claims: JWTPayload, { key = this.keys[0] as JWK, typ = 'at+jwt' } = {}): Promise<string> {
    const now = Math.floor(Date.now() / 1_000);
    return new SignJWT({ iss: this.url, iat: now, exp: now + HOUR_SECONDS, jti: randomUUID(), ...claims })
      .setProtectedHeader({ alg: 'RS256', kid: key.kid, typ })
      .sign(await importJWK(key));
  }

  async signWithUnpublishedKey(claims: JWTPayload): Promise<string> {
    return this.sign(claims, { key: await generateSigningKey() });
  }

  /** Returns the account of an opaque access token, if the token is valid for `resource`. */
  async getTokenSubject(token: string, resource: string): Promise<string | undefined> {
    const found = await this.provider.AccessToken.find(token);
    const isLive = found?.aud === resource && (await this.provider.Grant.find(found.grantId));
    return isLive ? found.accountId : undefined;
  }

  async revokeGrants(login: string): Promise<void> {
    for (const grant of this.grants)
      if (grant.login === login) await (await this.provider.Grant.find(grant.id))?.destroy();
  }

  /** Simulates a browser login and returns the redirect URL of the callback. */
  async logIn(authorizationUrl: string | URL, login: string): Promise<URL> {
    const cookies = new Map<string, string>();
    let url = new URL(authorizationUrl);
    while (url.origin === this.url) {
      const form = url.pathname.startsWith('/interaction/') && { method: 'POST', body: new URLSearchParams({ login }) };
      const response = await fetch(url, {
        ...form,
        redirect: 'manual',
        headers: { cookie: [...cookies.values()].join('; ') },
      });
      for (const [pair = ''] of response.headers.getSetCookie().map((line) => line.split(';'))) {
        cookies.set(pair.slice(0, pair.indexOf('=')), pair);
      }
      const next = response.headers.get('location');
      if (!next) throw new Error(`The provider returned ${response.status}: ${await response.text()}`);
      url = new URL(next, url);
    }
    return url;
  }

  async close(): Promise<void> {
    this.server.closeAllConnections();
    await this.server[Symbol.asyncDispose]();
  }

  private async rebuild(): Promise<void> {
    // Loaded here, since most tests that import this package need no provider.
    const { default: OidcProvider } = await import('oidc-provider');
    this.provider = new OidcProvider(this.url, this.createConfiguration());
    this.provider.on('registration_create.success', () => this.counts.registrations++);
    this.provider.use(async (context, next) => {
      await next();
      if (context.oidc?.params?.grant_type === 'refresh_token') this.counts.refreshes++;
    });
  }

  private createConfiguration(): Configuration {
    return {
      clients: this.clients,
      jwks: { keys: this.keys },
      cookies: { keys: ['only for tests'] },
      scopes: ['openid', 'offline_access', 'email', 'profile', 'notes'],
      findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      extraTokenClaims: (_context, token) => ('accountId' in token ? this.claims[token.accountId] : undefined),
      issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
      rotateRefreshToken: true,
      expiresWithSession: () => false,
      renderError: (context, problem) => void (context.body = JSON.stringify(problem)),
      ttl: {
        AccessToken: () => this.tokenSeconds,
        Grant: HOUR_SECONDS,
        IdToken: HOUR_SECONDS,
        Interaction: HOUR_SECONDS,
        RefreshToken: HOUR_SECONDS,
        Session: HOUR_SECONDS,
      },
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        revocation: { enabled: true },
        resourceIndicators: {
          useGrantedResource: () => true,
          getResourceServerInfo: (_context, resource) => ({
            scope: 'notes profile',
            accessTokenFormat: resource.endsWith('/mcp') ? 'jwt' : 'opaque',
          }),
        },
      },
    };
  }

  private async handleRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.isDown) return void request.socket.destroy();
    await sleep(this.latencyMs);
    if (!request.url?.startsWith('/interaction/')) return this.provider.callback()(request, response);
    if (request.method === 'GET') return void response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    const login = new URLSearchParams(await text(request)).get('login') ?? '';
    const { params } = await this.provider.interactionDetails(request, response);
    const grant = new this.provider.Grant({ accountId: login, clientId: String(params.client_id) });
    grant.addOIDCScope(String(params.scope));
    grant.addResourceScope(String(params.resource), String(params.scope));
    const grantId = await grant.save();
    this.grants.push({ login, id: grantId });
    await this.provider.interactionFinished(request, response, { login: { accountId: login }, consent: { grantId } });
  }
}
