import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus, NoRespondersError } from '@toolgate/messaging';
import { Deployment } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { ReplicaOperations, type UpstreamReply, type UpstreamRequest } from '@toolgate/contracts/executor';
import { LocalUpstreamManager } from './local-upstream.manager.ts';
import { ReplicaMembershipService } from '../replicas/replica-membership.service.ts';
import { getSessionName } from '../replicas/session-history.cache.ts';
import { getCredentials, type RequestListener } from './upstream.ts';

/** Sends an authorized request to its server, from this replica or from the replica that owns its session. */
@Injectable()
export class UpstreamDispatcher implements OnModuleInit, OnModuleDestroy {
  constructor(
    private readonly local: LocalUpstreamManager,
    private readonly replicas: ReplicaMembershipService,
    private readonly bus: Bus,
    private readonly deployment: Deployment,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.deployment.clustered) return;
    await this.replicas.join(() =>
      this.local.listStateOwners().map(({ serverId, owner }) => getSessionName(serverId, owner)),
    );
  }

  onModuleDestroy(): void {
    this.replicas.leave();
  }

  send(server: ServerDefinition, request: UpstreamRequest, listener: RequestListener): Promise<UpstreamReply> {
    // Only a suspended call is still running between rounds.
    if (request.abandon && !request.resume?.suspended)
      return Promise.reject(new ToolgateError('cancelled', 'The request was cancelled.'));
    return this.replicas.hasPeers
      ? this.sendFromOwner(server, request, listener)
      : this.local.send(server, request, listener);
  }

  /** Whether any replica has a session for `keyId` on `server`. */
  hasSession(server: ServerDefinition, keyId: string): boolean {
    return this.local.hasState(server, keyId) || this.replicas.isOwnedByPeer(getSessionName(server.id, keyId));
  }

  private async sendFromOwner(
    server: ServerDefinition,
    request: UpstreamRequest,
    listener: RequestListener,
  ): Promise<UpstreamReply> {
    const replica = request.resume?.suspended?.replica ?? (await this.findOwnerReplica(server, request));
    if (replica === this.bus.replicaId) return this.local.send(server, request, listener);
    try {
      return await this.bus.request(
        ReplicaOperations.send,
        { server, request },
        {
          replica,
          caller: getCredentials(listener),
          signal: listener.signal,
          onEvent: (event) => listener.emit(event),
        },
      );
    } catch (error) {
      if (!(error instanceof NoRespondersError)) throw error;
      this.replicas.removePeer(replica);
      return request.resume?.suspended
        ? this.local.send(server, request, listener)
        : this.send(server, request, listener);
    }
  }

  private async findOwnerReplica(server: ServerDefinition, request: UpstreamRequest): Promise<string> {
    const owner = await this.local.findStateOwner(server, request);
    if (owner === undefined) return this.bus.replicaId;
    return this.replicas.selectOwner(getSessionName(server.id, owner), this.local.hasState(server, owner));
  }
}
