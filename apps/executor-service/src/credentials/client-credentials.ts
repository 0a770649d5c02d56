import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { z } from 'zod';
import { UpstreamFailure } from '../http-client/upstream-failure.ts';
import { lowercaseHeaderNames } from '../http-client/forwarded-headers.ts';
import type { HttpClientService } from '../http-client/http-client.service.ts';
import type { UpstreamCredential, CredentialSource } from './credential.ts';

const TIMEOUT_MS = 15_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;
const DEFAULT_LIFETIME_SECONDS = 3_600;
const RENEWAL_MARGIN_SECONDS = 60;

const TokenSchema = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().catch(DEFAULT_LIFETIME_SECONDS),
});

/** Implements the OAuth client credentials grant. Concurrent calls share one token request. */
export class ClientCredentialsSource implements CredentialSource {
  private readonly server: ServerDefinition;
  private readonly http: HttpClientService;
  private current: { credential: UpstreamCredential; renewAt: number } | undefined;
  private pendingFetch: Promise<UpstreamCredential> | undefined;

  constructor(server: ServerDefinition, http: HttpClientService) {
    this.server = server;
    this.http = http;
  }

  getCredential(): UpstreamCredential | Promise<UpstreamCredential> {
    if (this.current && performance.now() < this.current.renewAt) return this.current.credential;
    return (this.pendingFetch ??= this.fetchCredential().finally(() => (this.pendingFetch = undefined)));
  }

  discard({ headers }: UpstreamCredential): boolean {
    if (this.current?.credential.headers.authorization === headers.authorization) this.current = undefined;
    return true;
  }

  private async fetchCredential(): Promise<UpstreamCredential> {
    const { access_token, expires_in } = await this.requestToken().catch((error: Error) => {
      const reason = error instanceof UpstreamFailure ? error.message : 'its response has no access_token';
      throw new UpstreamFailure('unreachable', `its token_url failed: ${reason}`);
    });
    const headers = { ...lowercaseHeaderNames(this.server.static_headers), authorization: `Bearer ${access_token}` };
    const usableSeconds = Math.max(expires_in - RENEWAL_MARGIN_SECONDS, expires_in / 2);
    this.current = { credential: { id: '', headers }, renewAt: performance.now() + usableSeconds * 1_000 };
    return this.current.credential;
  }

  private async requestToken(): Promise<z.infer<typeof TokenSchema>> {
    const { token_url, client_id, client_secret, scopes } = this.server;
    if (token_url === undefined || client_id === undefined || client_secret === undefined) {
      throw new UpstreamFailure('rejected', 'set token_url, client_id and client_secret');
    }
    const usesBasicAuth = this.server.token_endpoint_auth_method === 'client_secret_basic';
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(!usesBasicAuth && { client_id, client_secret }),
    });
    // RFC 6749 section 2.3.1 requires both parts to be form-encoded first.
    const basicCredentials = btoa([client_id, client_secret].map(encodeURIComponent).join(':'));
    if (scopes.length > 0) form.set('scope', scopes.join(' '));
    const { status, body } = await this.http.request({
      url: new URL(token_url),
      method: 'POST',
      headers: {
        'content-type': 'application/x-www-form-urlencoded',
        accept: 'application/json',
        ...(usesBasicAuth && { authorization: `Basic ${basicCredentials}` }),
      },
      body: form.toString(),
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_RESPONSE_BYTES,
    });
    if (status !== 200) throw UpstreamFailure.fromStatus(status);
    return TokenSchema.parse(JSON.parse(body.toString()));
  }
}
