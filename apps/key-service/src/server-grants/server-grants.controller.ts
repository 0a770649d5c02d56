import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import { ServerGrantOperations } from '@toolgate/contracts/keys';
import { Handles } from '@toolgate/service-runtime';
import { ServerGrantsService } from './server-grants.service.ts';

type Operations = typeof ServerGrantOperations;

@Controller()
export class ServerGrantsController {
  constructor(private readonly grants: ServerGrantsService) {}

  @Handles(ServerGrantOperations.remove)
  async remove(_caller: unknown, server: RequestOf<Operations['remove']>): Promise<ResponseOf<Operations['remove']>> {
    await this.grants.removeServer(server);
    return {};
  }

  @Handles(ServerGrantOperations.move)
  async move(_caller: unknown, change: RequestOf<Operations['move']>): Promise<ResponseOf<Operations['move']>> {
    await this.grants.moveServer(change);
    return {};
  }
}
