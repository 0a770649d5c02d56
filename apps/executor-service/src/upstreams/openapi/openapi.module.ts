import { Module } from '@nestjs/common';
import { isHttpApi } from '@toolgate/contracts/catalog';
import { CredentialSourceFactory } from '../../credentials/credential-source.factory.ts';
import { CredentialsModule } from '../../credentials/credentials.module.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { HttpClientModule } from '../../http-client/http-client.module.ts';
import { LocalUpstreamManager } from '../local-upstream.manager.ts';
import { UpstreamLimitsService } from '../upstream-limits.service.ts';
import { UpstreamsModule } from '../upstreams.module.ts';
import { omitApiKey } from './api-settings.ts';
import { OpenApiUpstream } from './openapi-upstream.ts';
import { OpenApiDocumentReader } from './openapi-document.reader.ts';

/** Registers the upstream factory for HTTP APIs. */
@Module({ imports: [CredentialsModule, HttpClientModule, UpstreamsModule], providers: [OpenApiDocumentReader] })
export class OpenApiModule {
  constructor(
    upstreams: LocalUpstreamManager,
    credentials: CredentialSourceFactory,
    http: HttpClientService,
    documents: OpenApiDocumentReader,
    limits: UpstreamLimitsService,
  ) {
    upstreams.registerFactory((server) =>
      isHttpApi(server)
        ? new OpenApiUpstream(credentials.createSource(omitApiKey(server)), { http, documents, limits })
        : undefined,
    );
  }
}
