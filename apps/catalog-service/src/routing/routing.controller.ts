import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import {
  RoutingOperations as Routing,
  type Route,
  type ServerDefinition,
  type ServerPolicyAttributes,
} from '@toolgate/contracts/catalog';
import { Handles } from '@toolgate/service-runtime';
import { RefreshScheduler } from '../sync/refresh.scheduler.ts';
import { RoutingService } from './routing.service.ts';

@Controller()
export class RoutingController {
  constructor(
    private readonly routing: RoutingService,
    private readonly scheduler: RefreshScheduler,
  ) {}

  @Handles(Routing.attributes)
  async listPolicyAttributes(): Promise<ServerPolicyAttributes[]> {
    return (await this.routing.listServers()).map(({ attributes }) => attributes);
  }

  @Handles(Routing.definitions)
  async listDefinitions(): Promise<ServerDefinition[]> {
    return (await this.routing.listServers()).map(({ definition }) => definition);
  }

  @Handles(Routing.resolve)
  resolve(_sender: unknown, request: RequestOf<typeof Routing.resolve>): Promise<Route[]> {
    return this.routing.resolve(request);
  }

  @Handles(Routing.summarizeAccess)
  listAccessibleTools(
    _sender: unknown,
    request: RequestOf<typeof Routing.summarizeAccess>,
  ): Promise<ResponseOf<typeof Routing.summarizeAccess>> {
    return this.routing.listAccessibleTools(request);
  }

  @Handles(Routing.toolsChanged)
  async handleToolsChanged(
    _sender: unknown,
    { serverId }: RequestOf<typeof Routing.toolsChanged>,
  ): Promise<ResponseOf<typeof Routing.toolsChanged>> {
    await this.scheduler.handleToolsChanged(serverId);
    return {};
  }
}
