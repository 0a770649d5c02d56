import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamRequest } from '@toolgate/contracts/executor';
import type { HeaderMap } from '../http-client/forwarded-headers.ts';

export type CredentialRequester = Pick<UpstreamRequest, 'keyId' | 'userId' | 'connectionScopeId' | 'headers'>;

/** The credential that is sent to an upstream for one caller. */
export interface UpstreamCredential {
  /** Empty for the server's configured credential. Callers with different ids never share a connection. */
  id: string;
  headers: HeaderMap;
  /** The environment of a stdio server. */
  env?: Record<string, string>;
}

/** Provides the credentials for one server. */
export interface CredentialSource {
  getCredential(
    requester: CredentialRequester,
    server: ServerDefinition,
  ): UpstreamCredential | Promise<UpstreamCredential>;
  /**
   * Called after the upstream rejects `credential` with 401. Returns true if `getCredential` may now return a new one.
   */
  discard?(credential: UpstreamCredential): boolean;
}
