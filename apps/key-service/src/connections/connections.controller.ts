import { Controller } from '@nestjs/common';
import type { RequestOf, ResponseOf } from '@toolgate/contracts';
import {
  ConnectionOperations,
  type AccountToken,
  type ConnectionView,
  type FlowCallback,
  type FlowStart,
} from '@toolgate/contracts/keys';
import { Handles, type Caller } from '@toolgate/service-runtime';
import { AccountTokenService } from './account-token.service.ts';
import { ConnectionsService } from './connections.service.ts';

type Operations = typeof ConnectionOperations;

@Controller()
export class ConnectionsController {
  constructor(
    private readonly connections: ConnectionsService,
    private readonly tokens: AccountTokenService,
  ) {}

  @Handles(ConnectionOperations.list)
  list(caller: Caller): Promise<ConnectionView[]> {
    return this.connections.list(caller);
  }

  @Handles(ConnectionOperations.start)
  start(caller: Caller, request: RequestOf<Operations['start']>): Promise<FlowStart> {
    return this.connections.start(caller, request);
  }

  @Handles(ConnectionOperations.finish)
  finish(caller: Caller, callback: FlowCallback): Promise<ConnectionView> {
    return this.connections.finish(caller, callback);
  }

  @Handles(ConnectionOperations.end)
  disconnect(caller: Caller, { server_id }: RequestOf<Operations['end']>): Promise<ResponseOf<Operations['end']>> {
    return this.connections.disconnect(caller, server_id);
  }

  @Handles(ConnectionOperations.getFingerprint)
  getFingerprint(_: unknown, { userId }: RequestOf<Operations['getFingerprint']>): Promise<string> {
    return this.connections.getFingerprint(userId);
  }

  @Handles(ConnectionOperations.token)
  getToken(_: unknown, request: RequestOf<Operations['token']>): Promise<AccountToken | null> {
    return this.tokens.getAccessToken(request);
  }
}
