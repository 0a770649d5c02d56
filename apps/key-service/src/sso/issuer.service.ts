import { discoverAuthorizationServerMetadata, type AuthorizationServerMetadata } from '@modelcontextprotocol/client';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Settings, type SsoSettings } from '@toolgate/config';
import { Logger } from '@toolgate/telemetry';
import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey, type RemoteJWKSet } from 'jose';
import { toProviderError, ProviderHttpService } from '../oauth/provider-http.service.ts';

export const IDENTITY_PROVIDER = 'The identity provider';

/** The minimum interval between JWKS requests caused by tokens with an unknown key id. */
const COOLDOWN_MS = 1_000;

interface IssuerDiscovery {
  metadata: AuthorizationServerMetadata;
  keys: RemoteJWKSet;
}

/** Caches the issuer's metadata and signing keys. The cached keys stay in use while the issuer is unavailable. */
@Injectable()
export class IssuerService implements OnModuleDestroy {
  private cached: { name: string; discovered: Promise<IssuerDiscovery> } | undefined;
  private reloadTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly http: ProviderHttpService,
    private readonly logger: Logger,
    settings: Settings,
  ) {
    settings.onChange(({ toolgate }) => {
      if (!toolgate.sso) this.cached = undefined;
    });
  }

  async getMetadata(sso: SsoSettings): Promise<AuthorizationServerMetadata> {
    return (await this.getDiscovery(sso)).metadata;
  }

  /** The resolver throws `unavailable` instead of a jose error if the issuer, not the token, caused the failure. */
  createKeyResolver(sso: SsoSettings): JWTVerifyGetKey {
    return async (header, token) => {
      const { keys } = await this.getDiscovery(sso);
      return keys(header, token).catch((error: unknown) => {
        const isTokenError =
          error instanceof errors.JWKSNoMatchingKey ||
          error instanceof errors.JWKSMultipleMatchingKeys ||
          error instanceof errors.JOSENotSupported;
        throw isTokenError ? error : toProviderError(IDENTITY_PROVIDER, error);
      });
    };
  }

  onModuleDestroy(): void {
    clearInterval(this.reloadTimer);
  }

  private getDiscovery(sso: SsoSettings): Promise<IssuerDiscovery> {
    const name = `${sso.key_refresh} ${sso.issuer}`;
    if (this.cached?.name === name) return this.cached.discovered;
    const discovered = this.discover(sso.issuer).catch((error: unknown) => {
      if (this.cached?.discovered === discovered) this.cached = undefined;
      throw toProviderError(IDENTITY_PROVIDER, error);
    });
    const reloadKeys = (): void =>
      void this.cached?.discovered
        .then(({ keys }) => keys.reload())
        .catch((err: unknown) => this.logger.warn({ err }, "Could not read the identity provider's signing keys"));
    clearInterval(this.reloadTimer);
    this.reloadTimer = setInterval(reloadKeys, sso.key_refresh * 1_000).unref();
    this.cached = { name, discovered };
    return discovered;
  }

  private async discover(issuer: string): Promise<IssuerDiscovery> {
    const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn: this.http.fetch });
    if (typeof metadata?.jwks_uri !== 'string') throw new Error(`${issuer} publishes no metadata with a jwks_uri`);
    const options = { cacheMaxAge: Infinity, cooldownDuration: COOLDOWN_MS, [customFetch]: this.http.fetch };
    return { metadata, keys: createRemoteJWKSet(new URL(metadata.jwks_uri), options) };
  }
}
