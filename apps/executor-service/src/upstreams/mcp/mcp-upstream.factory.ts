import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Deployment, Settings } from '@toolgate/config';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { Logger } from '@toolgate/telemetry';
import { ServerAccessService } from '../../access/server-access.service.ts';
import { CredentialSourceFactory } from '../../credentials/credential-source.factory.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { StdioSandbox } from '../../sandbox/stdio-sandbox.ts';
import { ProcessGroupManager } from '../../sandbox/process-group-manager.ts';
import { UpstreamEventPublisher } from '../upstream-event.publisher.ts';
import { SessionHistoryCache } from '../../replicas/session-history.cache.ts';
import { UpstreamLimitsService } from '../upstream-limits.service.ts';
import type { Upstream } from '../upstream.ts';
import { McpUpstream, type McpDependencies } from './mcp-upstream.ts';
import { SuspendedCallStore } from './suspended-call-store.ts';

/** Creates MCP upstreams, over streamable HTTP, HTTP+SSE or stdio. */
@Injectable()
export class McpUpstreamFactory {
  private readonly dependencies: McpDependencies;

  constructor(
    private readonly credentials: CredentialSourceFactory,
    access: ServerAccessService,
    http: HttpClientService,
    limits: UpstreamLimitsService,
    publisher: UpstreamEventPublisher,
    history: SessionHistoryCache,
    settings: Settings,
    deployment: Deployment,
    bus: Bus,
    logger: Logger,
  ) {
    const groups = new ProcessGroupManager();
    this.dependencies = {
      info: { name: 'toolgate', version: deployment.version },
      groups,
      sandbox: new StdioSandbox(groups, deployment.protectedPaths),
      suspendedCalls: new SuspendedCallStore(
        bus.replicaId,
        () => settings.current.toolgate.upstreams.question_timeout * 1_000,
        access,
      ),
      getResponseLimits: () => settings.current.toolgate.limits,
      http,
      limits,
      publisher,
      history,
      logger,
    };
  }

  createUpstream(server: ServerDefinition): Upstream {
    return new McpUpstream(server, this.credentials.createSource(server), this.dependencies);
  }
}
