import { Module } from '@nestjs/common';
import { isHttpApi } from '@toolgate/contracts/catalog';
import { AccessModule } from '../../access/access.module.ts';
import { CredentialsModule } from '../../credentials/credentials.module.ts';
import { HttpClientModule } from '../../http-client/http-client.module.ts';
import { ReplicasModule } from '../../replicas/replicas.module.ts';
import { LocalUpstreamManager } from '../local-upstream.manager.ts';
import { UpstreamsModule } from '../upstreams.module.ts';
import { McpUpstreamFactory } from './mcp-upstream.factory.ts';

@Module({
  imports: [AccessModule, CredentialsModule, HttpClientModule, ReplicasModule, UpstreamsModule],
  providers: [McpUpstreamFactory],
})
export class McpUpstreamModule {
  constructor(upstreams: LocalUpstreamManager, factory: McpUpstreamFactory) {
    upstreams.registerFactory((server) => (isHttpApi(server) ? undefined : factory.createUpstream(server)));
  }
}
