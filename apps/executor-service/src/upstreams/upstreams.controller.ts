import { Controller } from '@nestjs/common';
import type { IncomingRequest } from '@toolgate/messaging';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { ReplicaOperations, UpstreamOperations, type UpstreamReply } from '@toolgate/contracts/executor';
import { Handles } from '@toolgate/service-runtime';
import { LocalUpstreamManager } from './local-upstream.manager.ts';
import { ToolListsService } from './tool-lists.service.ts';

@Controller()
export class UpstreamsController {
  constructor(
    private readonly toolLists: ToolListsService,
    private readonly local: LocalUpstreamManager,
  ) {}

  @Handles(UpstreamOperations.listTools)
  listTools(
    catalog: IncomingRequest,
    request: RequestOf<typeof UpstreamOperations.listTools>,
  ): Promise<ResponseOf<typeof UpstreamOperations.listTools>> {
    return this.toolLists.list(catalog, request);
  }

  @Handles(ReplicaOperations.send)
  send(peer: IncomingRequest, { server, request }: RequestOf<typeof ReplicaOperations.send>): Promise<UpstreamReply> {
    if (request.method === 'resources/subscribe') peer.markLongLived();
    return this.local.send(server, request, peer);
  }
}
