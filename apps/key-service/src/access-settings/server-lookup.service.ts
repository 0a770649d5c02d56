import { Injectable } from '@nestjs/common';
import { RoutingOperations, type ServerPolicyAttributes } from '@toolgate/contracts/catalog';
import type { AccessSettings } from '@toolgate/contracts/keys';
import { Bus } from '@toolgate/messaging';
import { listServerNames } from '@toolgate/policy';

@Injectable()
export class ServerLookupService {
  constructor(private readonly bus: Bus) {}

  listServers(): Promise<ServerPolicyAttributes[]> {
    return this.bus.request(RoutingOperations.attributes, {});
  }

  /** Skips the catalog request if `settings` names no server, so that such settings can be stored during an outage. */
  async listServersIfReferenced(...settings: AccessSettings[]): Promise<ServerPolicyAttributes[]> {
    return settings.some((each) => listServerNames(each).length > 0) ? this.listServers() : [];
  }
}
